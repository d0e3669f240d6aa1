---
node_exporter_address: "{{ shakedown_address | default(inventory_hostname) }}"
node_exporter_target: "{{ '[' ~ node_exporter_address ~ ']' if ':' in node_exporter_address else node_exporter_address }}:{{ node_exporter_port }}"
node_exporter_web_file: "{{ monitoring_dir }}/run/{{ inventory_hostname }}/node-exporter.web.yml"
node_exporter_enabled: "{{ node_exporter_collectors + node_exporter_arguments | map('replace', '--collector.', '') | list }}"
# By collector, those that systemd's @system-service lacks.
node_exporter_system_calls:
  perf: perf_event_open
  timex: adjtimex clock_adjtime
node_exporter_options:
  - --web.listen-address={{ node_exporter_target }}
  - --web.disable-exporter-metrics
  - --path.sysfs={{ node_exporter_sysfs }}
  - --collector.disable-defaults
  - --collector.textfile.directory={{ node_exporter_textfile_dir }}
  - --collector.netdev.device-exclude=^(lo|veth.*|docker.*)$
  - --collector.netstat.fields=^Tcp_RetransSegs$
  - --collector.vmstat.fields=^(pgmajfault|numa_miss|thp_fault_alloc|thp_fault_fallback)$
# The pinned release, then the one before it, which a site may still have.
node_exporter_releases:
  1.13.1:
    amd64: 5c00c5234f1ee45900b25539a5a0ab82146a098c15c16a4ec3bc855b597a6477
    arm64: 96d82b3b261803f89815b325601cbbc58f49cd8265617bfde1527211934bdd48
  1.8.2:
    amd64: 6809dd0b3ec45fd6e992c19071d6b5253aed3ead7bf0686885a51d85c6643c66
    arm64: 627382b9723c642411c33f48861134ebe893e70a63bcc8b3fc0619cd0bfac4be
