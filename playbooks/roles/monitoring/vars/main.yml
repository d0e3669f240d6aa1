---
monitoring_source: "{{ role_path }}/../../../monitoring"
# Where Shakedown was installed from an offline kit, its Python is in the kit's env/bin.
monitoring_kit_programs: "{{ ansible_playbook_python | dirname | dirname | dirname }}/programs"
# The release that stands in for monitoring_release where that can't be had. None if the inventory chose a version.
monitoring_former_version: >-
  {{ monitoring_release.known | list | last if monitoring_release.version | string == monitoring_release.known | list | first else '' }}
monitoring_former_program: >-
  {{ monitoring_dir }}/programs/{{ monitoring_release.name }}-{{ monitoring_former_version }}.linux-ARCH/{{ monitoring_release.inside }}
monitoring_started: "{{ monitoring_state == 'started' }}"
monitoring_removing: "{{ not monitoring_started | bool and monitoring_uninstall | bool }}"
monitoring_unit_dir: /etc/systemd/system
monitoring_selinux_dir: /sys/fs/selinux
monitoring_unit_name: shakedown-{{ monitoring_service.name }}.service
monitoring_scheme: "{{ 'https' if monitoring_tls_cert else 'http' }}"
monitoring_secured: "{{ (monitoring_tls_cert ~ monitoring_password) | length > 0 }}"
monitoring_password_file: "{{ monitoring_dir }}/secrets/password"
monitoring_pinning: "{{ ['taskset', '--cpu-list', monitoring_cpus | string] if monitoring_cpus | string | length > 0 else [] }}"
monitoring_relayed: >-
  {{ groups.compute | default([]) | length == 0
     or hostvars[groups.compute[0]].node_exporter_mode | default('') == 'relay' }}
# Empty where there is no promtool.
monitoring_promtool_check: "{{ [monitoring_found_promtool.path, 'check'] if monitoring_found_promtool.path else [] }}"
# The web configuration file that Prometheus and the node exporter both read.
monitoring_web_config: >-
  {{ ({'tls_server_config': {'cert_file': monitoring_tls_cert, 'key_file': monitoring_tls_key}} if monitoring_tls_cert else {})
     | combine({'basic_auth_users': {monitoring_user: monitoring_password_hash}} if monitoring_password else {}) }}
