---
- name: Start Prometheus
  ansible.builtin.include_role:
    name: monitoring
    tasks_from: service
  vars:
    monitoring_service:
      name: prometheus
      mode: "{{ prometheus_mode }}"
      argv: >-
        {{ [monitoring_program, '--config.file=' ~ prometheus_files.main, '--log.level=warn',
            '--web.listen-address=' ~ prometheus_address ~ ':' ~ prometheus_port,
            '--storage.tsdb.path=' ~ prometheus_data_dir,
            '--storage.tsdb.retention.time=' ~ prometheus_retention,
            '--storage.tsdb.retention.size=' ~ prometheus_retention_size]
           + (['--web.config.file=' ~ prometheus_files.web] if monitoring_secured | bool else []) }}
      address: "{{ prometheus_address }}"
      port: "{{ prometheus_port }}"
      watch: ["{{ prometheus_files.main }}", "{{ prometheus_files.rules }}", "{{ prometheus_files.web }}"]
      writes: ["{{ prometheus_data_dir }}"]

# So that a job submitted next is seen from its start.
- name: Wait for Prometheus to scrape the results exporter
  ansible.builtin.uri:
    url: "{{ monitoring_scheme }}://{{ prometheus_address }}:{{ prometheus_port }}/api/v1/targets?scrapePool=shakedown-results"
    url_username: "{{ monitoring_user if monitoring_password else omit }}"
    url_password: "{{ monitoring_password if monitoring_password else omit }}"
    force_basic_auth: "{{ monitoring_password | length > 0 }}"
    ca_path: "{{ monitoring_tls_ca if monitoring_tls_ca else omit }}"
    use_proxy: false
  register: prometheus_scraping # Not prometheus_targets, which would replace prometheus.prometheus' variable in later plays.
  until: prometheus_scraping.json.data.activeTargets | default([]) | selectattr('health', 'eq', 'up') | list | length > 0
  retries: 60
  delay: 2
  when: not ansible_check_mode
