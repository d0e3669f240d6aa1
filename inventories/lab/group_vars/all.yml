---
# Ansible logs in as the lab's ordinary user, over SSH. The other files here are for one kind of lab each.
ansible_ssh_common_args: -F /run/shakedown-lab/config/ssh_config
ansible_pipelining: true

shakedown_lab: true
shakedown_allow_disruptive: true
shakedown_cache_dir: /var/lib/shakedown-lab
monitoring_cache_dir: /var/lib/shakedown-lab
