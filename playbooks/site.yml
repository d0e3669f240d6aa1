---
# The whole deployment. It ends by printing the sbatch lines of the inventory's studies.
- name: Install root's tunings, if the inventory asks for any
  ansible.builtin.import_playbook: tuning.yml

- name: Probe the cluster
  ansible.builtin.import_playbook: probe.yml

- name: Build, deploy and prove the images
  ansible.builtin.import_playbook: image.yml

- name: Start monitoring
  ansible.builtin.import_playbook: monitoring.yml

- name: Plan the studies
  ansible.builtin.import_playbook: plan.yml
