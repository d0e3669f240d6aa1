---
# What must hold before a file is written that the site's Prometheus will load.
- name: Refuse addresses that the site's Prometheus can't reach
  monitoring_reach:
    service: "{{ prometheus_url }}"
    targets: >-
      {{ [('[' ~ results_exporter_address ~ ']' if ':' in results_exporter_address else results_exporter_address)
          ~ ':' ~ results_exporter_port]
         + ([] if prometheus_site_node_job else prometheus_nodes | map(attribute='targets') | flatten) }}
    cure: Set results_exporter_address, and each node's shakedown_address, to an address that it can reach.
  when: monitoring_site_checks | bool

- name: Check that the site's Prometheus can read the files
  monitoring_reader:
    user: "{{ prometheus_site_user }}"
    variable: prometheus_site_user
    paths: "{{ [prometheus_config_dir, monitoring_tls_ca] if monitoring_site_checks | bool else [] }}"
    secret: "{{ prometheus_files.password if monitoring_password else '' }}"
  register: prometheus_reader

- name: Refuse a password that the site's Prometheus could not read
  ansible.builtin.fail:
    msg: >-
      The site's Prometheus runs as {{ prometheus_site_user }}, whose group you can't give
      {{ prometheus_files.password }} to. Run the playbook as root or as a member of that group, or set
      prometheus_site_user to the user that it runs as.
  when:
    - monitoring_site_checks | bool and monitoring_password | length > 0
    - prometheus_reader.is_known and not prometheus_reader.can_share

- name: Warn of a password that only its owner can read
  ansible.builtin.debug:
    msg: >-
      Only you can read {{ prometheus_files.password }}, and the site's Prometheus needs it to scrape. Unless it runs
      as you, set prometheus_site_user to its user, as a name or as UID:GID.
  when: monitoring_password | length > 0 and not prometheus_reader.can_share

- name: Ask the site's Prometheus, if it answers
  module_defaults:
    ansible.builtin.uri:
      url_username: "{{ monitoring_user if monitoring_password else omit }}"
      url_password: "{{ monitoring_password if monitoring_password else omit }}"
      force_basic_auth: "{{ monitoring_password | length > 0 }}"
      ca_path: "{{ monitoring_tls_ca if monitoring_tls_ca else omit }}"
      use_proxy: false
      timeout: 10
  check_mode: false
  vars:
    prometheus_api: "{{ prometheus_url | regex_replace('/+$', '') }}/api/v1"
  block:
    # A promtool may be missing, or newer than the server. In 1970 there is nothing to compute.
    - name: Have it parse the rules' expressions
      ansible.builtin.uri:
        url: "{{ prometheus_api }}/query"
        method: POST
        body_format: form-urlencoded
        body:
          time: "0"
          query: "({{ prometheus_expressions | join(') + vector(0) or (') }}) + vector(0)"
      vars:
        prometheus_expressions: >-
          {{ (lookup('ansible.builtin.template', 'rules.j2') | from_yaml).groups
             | map(attribute='rules') | flatten | map(attribute='expr') | list }}
      register: prometheus_answer
      failed_when: false

    - name: Read its configuration
      ansible.builtin.uri:
        url: "{{ prometheus_api }}/status/config"
      register: prometheus_site_config
      failed_when: false
      no_log: true
      when: prometheus_answer.status | default(0) == 200

- name: Refuse rules that the site's Prometheus could not load
  ansible.builtin.fail:
    msg: >-
      {{ prometheus_files.rules }} was not written, since the Prometheus at {{ prometheus_url }} says:
      {{ prometheus_answer.json.error }}. Correct the rules in monitoring/prometheus, or upgrade that Prometheus.
  when: prometheus_answer.json.error | default('') | string is search('parse error')

- name: Refuse a file that the site's Prometheus would take for another kind
  ansible.builtin.fail:
    msg: >-
      The site's Prometheus would load {{ prometheus_misread[0] }}, and then could neither reload nor start. Set
      prometheus_config_dir to a directory of Shakedown's own.
  when: prometheus_misread | length > 0
