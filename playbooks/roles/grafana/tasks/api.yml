---
- name: Require the address and a token of the site's Grafana
  ansible.builtin.assert:
    that: [grafana_url | length > 0, grafana_api_token | length > 0]
    fail_msg: With grafana_mode api, set grafana_url, and grafana_api_token to a service account's token.
    quiet: true

- name: Check the data source's address
  ansible.builtin.include_tasks: reach.yml

# The token goes as a header, which Ansible would log, so only Grafana's statuses and messages are shown.
- name: Use Grafana's API
  module_defaults:
    ansible.builtin.uri:
      headers:
        Authorization: Bearer {{ grafana_api_token }}
      body_format: json
      ca_path: "{{ monitoring_tls_ca if monitoring_tls_ca else omit }}"
      follow_redirects: none
  vars:
    grafana_api: "{{ grafana_url | regex_replace('/+$', '') }}/api"
    grafana_boards: "{{ query('ansible.builtin.file', *grafana_sources) | map('from_json') | list }}"
    grafana_stored_source: "{{ grafana_present.results[1].json if grafana_present.results[1].status == 200 else {} }}"
    # Grafana never gives a secret back, so a digest shows whether one has changed. The hash's salt keeps it
    # from being guessed at. What the site has set on the data source stays.
    grafana_digest: "{{ (monitoring_password_hash ~ (grafana_datasource.secureJsonData | to_json(sort_keys=true))) | hash('sha256') }}"
    grafana_wanted_source: >-
      {{ grafana_stored_source | combine(grafana_datasource, {'jsonData': {'shakedownSecrets': grafana_digest}}, recursive=true) }}
  block:
    - name: Look for the folder and the data source
      ansible.builtin.uri:
        url: "{{ grafana_api }}/{{ item }}"
      loop: [folders/shakedown, datasources/uid/shakedown]
      register: grafana_present
      check_mode: false
      failed_when: false
      no_log: true

    - name: Require an answer from Grafana
      ansible.builtin.assert:
        that: grafana_present.results | map(attribute='status') | difference([200, 404]) | length == 0
        fail_msg: >-
          {{ grafana_url }} answered {{ grafana_present.results | map(attribute='status') | join(' and ') }};
          check the address, and that the token's service account has the role Admin.
        quiet: true

    - name: Refuse to change a data source of the site's
      ansible.builtin.fail:
        msg: >-
          The data source {{ grafana_stored_source.name }} of {{ grafana_url }} has the uid shakedown, but is not the
          one that Shakedown made, so it is left as it is. Delete it there, or name it Shakedown.
      when: grafana_stored_source | length > 0 and [grafana_stored_source.name, grafana_stored_source.type] != ['Shakedown', 'prometheus']

    - name: Create the folder
      ansible.builtin.uri:
        url: "{{ grafana_api }}/folders"
        method: POST
        body: { uid: shakedown, title: Shakedown }
      register: grafana_folder_sent
      changed_when: true
      failed_when: false
      no_log: true
      when: grafana_present.results[0].status == 404

    - name: Create or update the data source
      ansible.builtin.uri:
        url: "{{ grafana_api }}/datasources{{ '/uid/shakedown' if grafana_stored_source else '' }}"
        method: "{{ 'PUT' if grafana_stored_source else 'POST' }}"
        body: "{{ grafana_wanted_source }}"
      register: grafana_source_sent
      changed_when: true
      failed_when: false
      no_log: true
      when: grafana_wanted_source != dict(grafana_stored_source, secureJsonData=grafana_datasource.secureJsonData)

    - name: Require that Grafana took the folder and the data source
      ansible.builtin.include_tasks: taken.yml
      vars:
        grafana_answers: "{{ [grafana_folder_sent, grafana_source_sent] }}"

    - name: Read the dashboards that are there
      ansible.builtin.uri:
        url: "{{ grafana_api }}/dashboards/uid/{{ item.uid }}"
      loop: "{{ grafana_boards }}"
      register: grafana_stored
      check_mode: false
      failed_when: false
      no_log: true

    - name: Upload those that differ
      ansible.builtin.uri:
        url: "{{ grafana_api }}/dashboards/db"
        method: POST
        body: "{{ {'dashboard': item.item, 'folderUid': 'shakedown', 'overwrite': true} }}"
      loop: "{{ grafana_stored.results }}"
      register: grafana_boards_sent
      changed_when: true
      failed_when: false
      no_log: true
      when: item.json.dashboard | default({}) | combine(item.item) != item.json.dashboard | default({})

    - name: Require that Grafana took the dashboards
      ansible.builtin.include_tasks: taken.yml
      vars:
        grafana_answers: "{{ grafana_boards_sent.results | default([]) }}"

    - name: Have Grafana try the data source
      ansible.builtin.uri:
        url: "{{ grafana_api }}/datasources/uid/shakedown/health"
      register: grafana_trial
      failed_when: false
      no_log: true
      when: not ansible_check_mode

    - name: Warn that the dashboards will be empty
      ansible.builtin.debug:
        msg: >-
          The site's Grafana gets no data from {{ prometheus_url }}, so the dashboards will be empty. It says:
          {{ grafana_trial.json.message | default(grafana_trial.status) }}
      when: grafana_trial.status | default(200) != 200
