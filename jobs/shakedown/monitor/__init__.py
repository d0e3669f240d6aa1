"""The control side of monitoring: asking Prometheus, linking to dashboards, and keeping runs' series."""
