---
- name: Find or fetch the node exporter
  ansible.builtin.include_role:
    name: monitoring
    tasks_from: program
  vars:
    monitoring_release:
      name: node_exporter
      version: "{{ node_exporter_version }}"
      known: "{{ node_exporter_releases }}"
      program: "{{ node_exporter_program }}"
      installed: [prometheus-node-exporter, node_exporter]
      inside: node_exporter
      download: "{{ node_exporter_download }}"
      url: "{{ node_exporter_release_url }}"
      sha256: "{{ node_exporter_sha256 }}"

- name: Require the node exporter
  ansible.builtin.fail:
    msg: >-
      There is no node exporter: {{ monitoring_program_lack }}. Install it, set node_exporter_program to
      its path, or do without by setting node_exporter_mode to relay.
  when: monitoring_program | length == 0

- name: Set TLS and the password
  when: monitoring_secured | bool
  block:
    - name: Find the web configuration's validator
      ansible.builtin.include_role:
        name: monitoring
        tasks_from: promtool

    - name: Write the web configuration in a private directory for this node
      shakedown_files:
        files:
          - { path: "{{ node_exporter_web_file | dirname }}", mode: "0700" }
          - path: "{{ node_exporter_web_file }}"
            secret: "{{ monitoring_web_config | to_json }}\n"
            mode: "0600"
            validate: "{{ monitoring_promtool_check and monitoring_promtool_check + ['web-config'] }}"

- name: Start the node exporter
  ansible.builtin.include_role:
    name: monitoring
    tasks_from: service
  vars:
    monitoring_service:
      name: node-exporter
      mode: "{{ node_exporter_mode }}"
      argv: >-
        {{ [monitoring_program] + node_exporter_options
           + node_exporter_collectors | map('regex_replace', '^', '--collector.') | list
           + (['--web.config.file=' ~ node_exporter_web_file] if monitoring_secured | bool else [])
           + node_exporter_arguments }}
      address: "{{ node_exporter_address }}"
      port: "{{ node_exporter_port }}"
      watch: ["{{ node_exporter_web_file }}"]
      quiet: true # It logs at every scrape for as long as the tuner's directory is missing.
      # Collectors that a site may add. The first would find every file system read-only.
      reports_mounts: "{{ 'filesystem' in node_exporter_enabled }}"
      system_calls: "{{ node_exporter_enabled | select('in', node_exporter_system_calls) | map('extract', node_exporter_system_calls) | list }}"

- name: Check the collectors that fail quietly
  when: not ansible_check_mode
  block:
    - name: Scrape the node exporter
      ansible.builtin.uri:
        url: "{{ monitoring_scheme }}://{{ node_exporter_target }}/metrics"
        url_username: "{{ monitoring_user if monitoring_password else omit }}"
        url_password: "{{ monitoring_password if monitoring_password else omit }}"
        force_basic_auth: "{{ monitoring_password | length > 0 }}"
        ca_path: "{{ monitoring_tls_ca if monitoring_tls_ca else omit }}"
        use_proxy: false
        return_content: true
      register: node_exporter_scrape
      until: node_exporter_scrape.status == 200
      retries: 5
      delay: 1

    - name: See what hardware the node has
      ansible.builtin.find:
        paths:
          - "{{ node_exporter_sysfs }}/class"
        patterns: [mlx*, hfi*, irdma*, bnxt*, qedr*, rocep*, ibp*, rxe*, intel-rapl:*]
        file_type: any
        recurse: true
        depth: 2
      register: node_exporter_hardware

    - name: Warn of hardware whose counters are missing
      ansible.builtin.debug:
        msg: "{{ item.warning }}"
      loop:
        - collector: infiniband
          class: infiniband
          warning: >-
            The node exporter can't read one of this node's RDMA devices, and so shows none of them. Runs still
            record each port. To see them live, set node_exporter_mode to relay.
        - collector: rapl
          class: powercap
          warning: >-
            The node exporter can't read energy_uj, which recent kernels keep for root, so power is not shown.
            Granting access is the site's choice; see docs/monitoring.md.
      loop_control:
        label: "{{ item.collector }}"
      when:
        - node_exporter_hardware.files | selectattr('path', 'contains', '/class/' ~ item.class ~ '/') | list | length > 0
        - node_exporter_scrape.content is search('node_scrape_collector_success.collector="' ~ item.collector ~ '". 0')
