---
prometheus_files:
  rules: "{{ prometheus_config_dir }}/shakedown.rules.yml"
  nodes: "{{ prometheus_config_dir }}/shakedown.nodes.json"
  scrape: "{{ prometheus_config_dir }}/shakedown.scrape.yml"
  main: "{{ prometheus_config_dir }}/prometheus.yml"
  web: "{{ prometheus_config_dir }}/web.yml"
  password: "{{ prometheus_config_dir }}/shakedown.password"
# The files of this mode, and how to know that Shakedown wrote them. prometheus.prometheus has the same variable.
prometheus_claims:
  - path: "{{ prometheus_files.rules }}"
    mark: "^# Written by Shakedown"
    variable: prometheus_config_dir
  - path: "{{ prometheus_files.nodes }}"
    mark: '^\[\s*\]|.labels.:\s*[{]\s*.node.:'
    variable: prometheus_config_dir
  - path: "{{ prometheus_files.scrape if prometheus_mode == 'existing' else '' }}"
    mark: "job_name: shakedown-results"
    variable: prometheus_config_dir
  - path: "{{ '' if prometheus_mode == 'existing' else prometheus_files.main }}"
    mark: "^# Written by Shakedown"
    variable: prometheus_config_dir
  - path: "{{ '' if prometheus_mode == 'existing' else prometheus_files.web }}"
    mark: "^[{].(tls_server_config|basic_auth_users).: .*[}]$"
    beside: "{{ prometheus_files.main }}"
    variable: prometheus_config_dir
# Those that a wildcard in the site's configuration would load as what they are not.
prometheus_misread: >-
  {%- set config = prometheus_site_config.json.data.yaml | default('{}') | from_yaml -%}
  {%- set misread = [] -%}
  {%- for setting, kind in [('rule_files', 'rules'), ('scrape_config_files', 'scrape')] -%}
  {%- for wildcard in config[setting] | default([]) -%}
  {%- set pattern = wildcard | regex_escape | replace('*' | regex_escape, '[^/]*') | replace('?' | regex_escape, '[^/]') -%}
  {%- for name in ['rules', 'scrape', 'nodes'] + (['password'] if monitoring_password else []) -%}
  {%- if name != kind and prometheus_files[name] | normpath is match(pattern ~ '$') -%}
  {%- set _ = misread.append(prometheus_files[name] ~ ' as one of its ' ~ setting) -%}
  {%- endif -%}
  {%- endfor -%}
  {%- endfor -%}
  {%- endfor -%}
  {{ misread }}
# Not a template's text: before ansible-core 2.19, the lookup turns JSON into a list, which is then written as Python.
prometheus_nodes: >-
  {%- set nodes = [] -%}
  {%- for host in ([] if monitoring_relayed | bool else groups.compute) -%}
  {%- set node = hostvars[host] -%}
  {%- set address = node.shakedown_address | default(host) -%}
  {%- set target = ('[' ~ address ~ ']' if ':' in address else address) ~ ':' ~ node.node_exporter_port | default(9100) -%}
  {%- set _ = nodes.append({'targets': [target], 'labels': {'node': node.shakedown_node_name | default(host) | string}}) -%}
  {%- endfor -%}
  {{ nodes }}
# The pinned release, then the one before it, which a site may still have.
prometheus_releases:
  3.13.5:
    amd64: 0388822ace519c5a3a8ef556a541ce1b536e21d872f82deded465bd27a5a0699
    arm64: e705357ffa5b3189e98bf145d044364d75dd994470c706a07731292932b2ee0f
  2.53.4:
    amd64: b8b497c4610d1b93208252b60c8f20f6b2e78596ae8df43397a2e805aa53d475
    arm64: ec7236ecea7154d0bfe142921708b1ae7b5e921e100e0ee85ab92b7c444357e0
