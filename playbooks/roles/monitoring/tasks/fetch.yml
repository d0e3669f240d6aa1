---
# Fetches monitoring_wanted: a version, its sha256, and the url to download it from, if any.
- name: Bring the makers' release to the shared directory
  vars:
    monitoring_stem: "{{ monitoring_release.name }}-{{ monitoring_wanted.version }}.linux-{{ monitoring_found.arch }}"
    monitoring_home: "{{ monitoring_dir }}/programs/{{ monitoring_stem }}"
    # Grafana's download page gives the same archive a name with a build number.
    monitoring_numbered: "{{ monitoring_release.name }}_{{ monitoring_wanted.version }}_*_linux_{{ monitoring_found.arch }}.tar.gz"
    monitoring_carried: >-
      {{ [monitoring_kit_programs ~ '/' ~ monitoring_stem ~ '.tar.gz'] | select('file') | list
         + (query('ansible.builtin.fileglob', monitoring_cache_dir ~ '/' ~ monitoring_numbered)
            if monitoring_cache_dir is directory else []) }}
    monitoring_archive: "{{ monitoring_carried[0] if monitoring_carried else monitoring_cache_dir ~ '/' ~ monitoring_stem ~ '.tar.gz' }}"
    monitoring_served_as: "{{ monitoring_wanted.archive | default('') | replace('ARCH', monitoring_found.arch) or monitoring_stem ~ '.tar.gz' }}"
    # The directory is shared, so one host of each architecture does the work.
    monitoring_fetcher: >-
      {{ ansible_play_batch[(ansible_play_batch | map('extract', hostvars, 'monitoring_program_wanted') | list)
                            .index(monitoring_found.arch)] }}
    monitoring_complaint: "{{ (hostvars[monitoring_fetcher].monitoring_download.msg | default('')).split() | join(' ') }}"
    monitoring_verified: >-
      {{ hostvars[monitoring_fetcher].monitoring_archive_state.stat.checksum | default('')
         == monitoring_wanted.sha256[monitoring_found.arch] }}
    monitoring_fetching: "{{ inventory_hostname == monitoring_fetcher and not ansible_check_mode }}"
  block:
    - name: Keep downloads on the control machine
      ansible.builtin.file:
        path: "{{ monitoring_cache_dir }}"
        state: directory
        mode: u+rwx
      delegate_to: localhost
      when: monitoring_fetching | bool

    - name: Download and verify {{ monitoring_stem }}
      ansible.builtin.get_url:
        url: "{{ monitoring_wanted.url }}/{{ monitoring_served_as }}"
        dest: "{{ monitoring_archive }}"
        checksum: sha256:{{ monitoring_wanted.sha256[monitoring_found.arch] }}
        mode: "0644"
        timeout: 15
      delegate_to: localhost
      register: monitoring_download
      failed_when: false
      when: monitoring_fetching | bool and monitoring_carried | length == 0 and monitoring_wanted.url | length > 0

    - name: Take the checksum of what is there
      ansible.builtin.stat:
        path: "{{ monitoring_archive }}"
        checksum_algorithm: sha256
      delegate_to: localhost
      register: monitoring_archive_state
      when: monitoring_fetching | bool

    - name: Unpack the verified archive
      when:
        - monitoring_fetching | bool
        - monitoring_verified | bool
      block:
        - name: Make room for {{ monitoring_stem }}
          ansible.builtin.file:
            path: "{{ monitoring_home }}.partial"
            state: directory
            mode: "0755"

        - name: Unpack {{ monitoring_stem }}
          ansible.builtin.unarchive:
            src: "{{ monitoring_archive }}"
            dest: "{{ monitoring_home }}.partial"
            extra_opts: [--strip-components=1, --no-same-owner]

        - name: Put it in place, now that it is whole
          ansible.builtin.command:
            argv: [mv, --no-target-directory, "{{ monitoring_home }}.partial", "{{ monitoring_home }}"]
          changed_when: true

    - name: Note the path of {{ monitoring_stem }}
      ansible.builtin.set_fact:
        monitoring_program: >-
          {{ monitoring_home ~ '/' ~ monitoring_release.inside if ansible_check_mode or monitoring_verified | bool else '' }}

    - name: Note why there is no {{ monitoring_stem }}
      ansible.builtin.set_fact:
        monitoring_program_lack: >-
          release {{ monitoring_wanted.version }} could not be fetched from
          {{ monitoring_carried[0] if monitoring_carried else monitoring_wanted.url }}
          ({{ monitoring_complaint if monitoring_complaint and 'did not match' not in monitoring_complaint
              else 'its checksum is not the pinned one' }})
      when: monitoring_program | length == 0 and monitoring_wanted.version | string != monitoring_former_version
