---
grafana_ours: "{{ grafana_mode in ['user', 'systemd'] }}"
grafana_home: "{{ monitoring_program | dirname | dirname }}"
grafana_bundled_plugins: "{{ grafana_home ~ '/data' if grafana_bundle.stat.exists | default(true) else '/var/lib/grafana' }}/plugins-bundled"
grafana_config_file: "{{ monitoring_dir }}/grafana/grafana.ini"
grafana_password_file: "{{ monitoring_dir }}/secrets/grafana-admin"
grafana_datasource_file: "{{ grafana_provisioning_dir }}/datasources/shakedown.yml"
grafana_provider_file: "{{ grafana_provisioning_dir }}/dashboards/shakedown.yml"
grafana_directories:
  - "{{ grafana_provisioning_dir }}/datasources"
  - "{{ grafana_provisioning_dir }}/dashboards"
  - "{{ grafana_dashboards_dir }}"
grafana_sources: "{{ query('ansible.builtin.fileglob', monitoring_source ~ '/grafana/dashboards/*.json') | sort }}"
grafana_patience_seconds: 120
# The files of this mode, and how to know that Shakedown wrote them.
grafana_claims: >-
  {%- set claims = [
    {'path': grafana_config_file if grafana_ours | bool else '', 'mark': '^# Written by Shakedown', 'variable': 'monitoring_dir'},
    {'path': grafana_datasource_file, 'mark': '.uid.: .shakedown.,', 'variable': 'grafana_provisioning_dir'},
    {'path': grafana_provider_file, 'mark': '.name.: .Shakedown.,', 'variable': 'grafana_provisioning_dir'}] -%}
  {%- for source in grafana_sources -%}
  {%- set _ = claims.append({'path': grafana_dashboards_dir ~ '/' ~ source | basename, 'variable': 'grafana_dashboards_dir',
                             'mark': '.uid.: ?.shakedown-' ~ (source | basename | splitext | first)}) -%}
  {%- endfor -%}
  {{ claims }}
# The site's files that ours would harm just by lying beside them.
grafana_rivals:
  - directory: "{{ '' if grafana_ours | bool else grafana_dashboards_dir }}"
    glob: "**/*.json"
    mark: '(?s)^(?!.*"uid": ?"shakedown-)'
    problem: is not Shakedown's, and would be provisioned a second time. Set grafana_dashboards_dir to a directory of Shakedown's own.
  - directory: "{{ '' if grafana_ours | bool else grafana_provisioning_dir }}"
    glob: da*s/*.y*ml
    mark: '(?im)^[\s-]*"?(name|uid)"?: *["'']?shakedown["'']?,? *$'
    problem: has a data source or provider named Shakedown already, which Shakedown's would clash with. Rename it.
  - directory: "{{ '' if grafana_ours | bool else grafana_provisioning_dir }}"
    glob: dashboards/*.y*ml
    mark: '(?m)^\s*"?path"?: *["'']?(?=/){{ grafana_dashboards_or_above }}/?["'']?,? *$'
    problem: provisions a directory that holds grafana_dashboards_dir, and Grafana stops updating a provider with duplicates. Choose one outside it.
  - directory: "{{ grafana_provisioning_dir if grafana_hides_source | bool else '' }}"
    glob: datasources/*.y*ml
    mark: .
    problem: >-
      suggests that the site's Grafana reads this directory, and it can't start with a file there that is private to
      you. Unset grafana_provisioning_dir, or set grafana_mode to files.
grafana_dashboards_steps: "{{ grafana_dashboards_dir.split('/') | select | map('regex_escape') | list }}"
grafana_dashboards_or_above: "(/{{ grafana_dashboards_steps | join('(/') }}{{ ')?' * (grafana_dashboards_steps | length) }}"
grafana_hides_source: >-
  {{ grafana_ours | bool and monitoring_password | length > 0 and grafana_provisioning_dir != monitoring_dir ~ '/grafana/provisioning' }}
grafana_datasource:
  name: Shakedown
  uid: shakedown
  type: prometheus
  access: proxy
  url: "{{ prometheus_url }}"
  basicAuth: "{{ monitoring_password | length > 0 }}"
  basicAuthUser: "{{ monitoring_user }}"
  jsonData:
    timeInterval: "{{ prometheus_scrape_interval }}"
    httpMethod: POST
    tlsAuthWithCACert: "{{ monitoring_tls_ca | length > 0 }}"
  secureJsonData: >-
    {{ ({'basicAuthPassword': monitoring_password} if monitoring_password else {})
       | combine({'tlsCACert': grafana_ca.content | b64decode} if monitoring_tls_ca else {}) }}
# The pinned release, then the one before it, which a site may still have.
grafana_releases:
  13.3.2:
    amd64: e6f06cf4ad96a4809294c2e78d3ebe6bc42a79bff36ffe35eefbe502fc19aa87
    arm64: 366f33263bf92a615644b129cb1f465eb32d632e48c6157c1831ca0194385a56
  12.0.2:
    amd64: c1755b4da918edfd298d5c8d5f1ffce35982ad10e1640ec356570cfb8c34b3e8
    arm64: bc0b186458cc91e2f96a06ecff2b3b4033b1a6ffd2449817e2a430a0b4ae4f12
