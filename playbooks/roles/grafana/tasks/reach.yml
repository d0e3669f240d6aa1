---
- name: Refuse an address of Prometheus that the site's Grafana can't reach
  monitoring_reach:
    service: "{{ grafana_url }}"
    targets: ["{{ prometheus_url }}"]
    cure: >-
      Set {{ 'prometheus_url' if prometheus_mode == 'existing' else 'prometheus_address' }} to an address that it
      can reach.
  when: monitoring_site_checks | bool
