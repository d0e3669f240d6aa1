---
# Sets monitoring_program to the path of monitoring_release's program. If that can't be had, the path is
# empty and monitoring_program_lack says why.
- name: Look for {{ monitoring_release.name }}
  monitoring_find:
    names: >-
      {{ [monitoring_release.program] if monitoring_release.program else monitoring_release.installed
         + [monitoring_dir ~ '/programs/' ~ monitoring_release.name ~ '-' ~ monitoring_release.version
            ~ '.linux-ARCH/' ~ monitoring_release.inside]
         + ([monitoring_former_program] if monitoring_former_version and not monitoring_release.download | bool else []) }}
  register: monitoring_found

- name: Note the path of {{ monitoring_release.name }}
  ansible.builtin.set_fact:
    monitoring_program: "{{ monitoring_found.path }}"
    monitoring_program_wanted: "{{ '' if monitoring_found.path else monitoring_found.arch }}"
    monitoring_program_lack: >-
      {{ monitoring_release.program ~ ' is not a program' if monitoring_release.program
         else 'it is not installed, and its download is turned off' if not monitoring_release.download | bool
         else 'it is not installed, and ' ~ monitoring_release.name ~ '_sha256 has no checksum for release '
              ~ monitoring_release.version ~ ' on ' ~ monitoring_found.arch }}

- name: Get a release of {{ monitoring_release.name }}
  when:
    - monitoring_program | length == 0
    - monitoring_release.program | length == 0
    - monitoring_release.download | bool
    - monitoring_found.arch in monitoring_release.sha256
  block:
    - name: Fetch {{ monitoring_release.name }}
      ansible.builtin.include_tasks: fetch.yml
      vars:
        monitoring_wanted: "{{ monitoring_release }}"

    - name: Fall back on the former release of {{ monitoring_release.name }}
      ansible.builtin.include_tasks: former.yml
      when: monitoring_former_version | length > 0

- name: Warn of a release that its makers no longer support
  ansible.builtin.debug:
    msg: >-
      {{ monitoring_release.name }} {{ monitoring_former_version }} gets no security fixes any more. It is used since
      {{ monitoring_release.version }} is not at hand: {{ monitoring_program_lack }}.
  when:
    - monitoring_former_version | length > 0 and monitoring_release.program | length == 0
    - monitoring_program == monitoring_former_program | replace('linux-ARCH', 'linux-' ~ monitoring_found.arch)
