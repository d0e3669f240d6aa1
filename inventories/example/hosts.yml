---
# An imaginary cluster of 512 two-socket InfiniBand nodes. Copy this directory and edit it, or let
# `shakedown init` write a smaller one. site.json is what the playbook would find there, so that you can try:
#   shakedown plan smt --site inventories/example/site.json --out /tmp/smt

# A node where sbatch works. This is the only group that is needed.
login:
  hosts:
    login1.example.org:

# Where Prometheus, Grafana and the results exporter run. It must see shakedown_dir.
monitoring:
  hosts:
    login1.example.org:

# For node exporters and root's tunings. Without SSH to these, leave the group out and set
# node_exporter_mode: relay.
compute:
  hosts:
    cn[001:512]:
