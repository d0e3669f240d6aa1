---
# A site with no internet may have only what an earlier Shakedown pinned: unpacked, in the cache, in a kit or on a
# mirror. That release is never downloaded from its makers.
- name: Look for the former release of {{ monitoring_release.name }}
  monitoring_find:
    names: ["{{ monitoring_former_program }}"]
  register: monitoring_found

- name: Note the path of the former release of {{ monitoring_release.name }}
  ansible.builtin.set_fact:
    monitoring_program: "{{ monitoring_found.path }}"

- name: Fetch the former release of {{ monitoring_release.name }}
  ansible.builtin.include_tasks: fetch.yml
  vars:
    monitoring_wanted:
      version: "{{ monitoring_former_version }}"
      sha256: "{{ monitoring_release.sha256 | combine(monitoring_release.known[monitoring_former_version]) }}"
      url: >-
        {{ '' if monitoring_release.url is match('https://(github|dl[.]grafana)[.]com/')
           else monitoring_release.url | replace(monitoring_release.version, monitoring_former_version) }}
  when: monitoring_program | length == 0
