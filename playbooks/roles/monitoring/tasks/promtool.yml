---
# Sets monitoring_found_promtool.path, which is empty if the host has none.
- name: Look for promtool
  monitoring_find:
    names: "{{ [monitoring_promtool] if monitoring_promtool else monitoring_promtool_hints | default([]) + ['promtool'] }}"
    releases: "{{ monitoring_dir }}/programs"
  register: monitoring_found_promtool
