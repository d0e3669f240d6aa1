---
- name: Find or fetch Prometheus
  ansible.builtin.include_role:
    name: monitoring
    tasks_from: program
  vars:
    monitoring_release:
      name: prometheus
      version: "{{ prometheus_version }}"
      known: "{{ prometheus_releases }}"
      program: "{{ prometheus_program }}"
      installed: [prometheus]
      inside: prometheus
      download: "{{ prometheus_download }}"
      url: "{{ prometheus_release_url }}"
      sha256: "{{ prometheus_sha256 }}"

- name: Require Prometheus
  ansible.builtin.fail:
    msg: >-
      There is no Prometheus: {{ monitoring_program_lack }}. Install it, set prometheus_program to its
      path, or join the site's by setting prometheus_mode to existing.
  when: monitoring_program | length == 0
