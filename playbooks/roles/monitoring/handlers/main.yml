---
# unit.yml flushes these for each service in turn, so monitoring_running names the one that is due.
- name: Restart the service, as the usual user
  ansible.builtin.systemd_service: &restart
    name: "{{ monitoring_running.cmd | last }}"
    state: restarted
    daemon_reload: true
  become: true
  vars:
    ansible_remote_tmp: /tmp
  when: shakedown_admin_user is not defined and not ansible_check_mode
  listen: A monitoring service is outdated

- name: Restart the service, as the administrator
  ansible.builtin.systemd_service: *restart
  become: true
  vars:
    ansible_remote_tmp: /tmp
    ansible_user: "{{ shakedown_admin_user }}"
  when: shakedown_admin_user is defined and not ansible_check_mode
  listen: A monitoring service is outdated
