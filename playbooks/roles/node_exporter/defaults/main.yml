---
node_exporter_mode: "{{ monitoring_mode }}"
node_exporter_port: 9100
node_exporter_program: ""
node_exporter_collectors: [cpu, cpufreq, hwmon, infiniband, meminfo, netdev, netstat, pressure, rapl, stat, textfile, vmstat]
node_exporter_arguments: []
node_exporter_sysfs: /sys
node_exporter_textfile_dir: /run/shakedown-tune
node_exporter_download: true
node_exporter_version: 1.13.1
node_exporter_release_url: https://github.com/prometheus/node_exporter/releases/download/v{{ node_exporter_version }}
node_exporter_sha256: "{{ node_exporter_releases[node_exporter_version | string] | default({}) }}"
