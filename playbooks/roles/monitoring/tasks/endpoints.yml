---
- name: Say where the services are
  when: monitoring_started | bool
  block:
    - name: Record the addresses for other commands
      ansible.builtin.copy:
        content: "{{ monitoring_endpoints | to_nice_json }}\n"
        dest: "{{ monitoring_dir }}/endpoints.json"
        mode: "0644"
      vars:
        # One expression, since ansible-core 2.16 turns a lone none into an empty string.
        monitoring_endpoints: >-
          {{ {'format': 1,
              'prometheus': prometheus_url,
              'prometheus_user': monitoring_user if monitoring_password else none,
              'prometheus_password_file': monitoring_password_file if monitoring_password else none,
              'prometheus_ca_file': monitoring_tls_ca if monitoring_tls_ca else none,
              'relay': monitoring_relayed | bool,
              'grafana': grafana_url if grafana_available | bool and grafana_url else none,
              'grafana_note': grafana_note,
              'grafana_password_file': grafana_password_file if grafana_available | bool and grafana_ours | bool else none} }}

    - name: Print the addresses
      ansible.builtin.debug:
        msg: "{{ [monitoring_prometheus_note, grafana_note] + (monitoring_tunnel if monitoring_forwards else []) }}"
      vars:
        monitoring_prometheus_note: >-
          {{ 'Prometheus is at ' ~ prometheus_url if prometheus_answer.status | default(200) == 200
             else "The site's Prometheus answers no query at " ~ prometheus_url ~ ', so check prometheus_url: '
                  ~ prometheus_answer.msg }}
        monitoring_ports: >-
          {{ ([prometheus_url] + ([grafana_url] if grafana_available | bool else []))
             | select('search', '//127[.]0[.]0[.]1:[0-9]+') | map('urlsplit', 'port') | list }}
        monitoring_forwards: "{% for port in monitoring_ports %}-L {{ port }}:127.0.0.1:{{ port }} {% endfor %}"
        monitoring_tunnel:
          - >-
            From another machine, first open a tunnel: ssh -N {{ monitoring_forwards | trim }}
            {{ ((ansible_user ~ '@' if ansible_user | default('') else '') ~ ansible_host | default(inventory_hostname)) | quote }}

- name: Withdraw the addresses
  ansible.builtin.file:
    path: "{{ monitoring_dir }}/endpoints.json"
    state: absent
  when: not monitoring_started | bool
