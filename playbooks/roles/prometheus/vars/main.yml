---
prometheus_files:
  rules: "{{ prometheus_config_dir }}/shakedown.rules.yml"
  nodes: "{{ prometheus_config_dir }}/shakedown.nodes.json"
  scrape: "{{ prometheus_config_dir }}/shakedown.scrape.yml"
  main: "{{ prometheus_config_dir }}/prometheus.yml"
  web: "{{ prometheus_config_dir }}/web.yml"
