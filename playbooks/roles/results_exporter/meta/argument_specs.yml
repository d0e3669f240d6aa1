---
argument_specs:
  main:
    short_description: Export the progress and results of campaigns
    options:
      results_exporter_mode:
        description: How it runs.
        type: str
        choices: [user, systemd]
      results_exporter_address:
        description: The address to listen on, which Prometheus must reach.
        type: str
      results_exporter_port:
        description: The port to listen on.
        type: int
      results_exporter_arguments:
        description: Further arguments, such as --max-runs=2000.
        type: list
        elements: str
      results_exporter_python:
        description: >-
          A Python on the monitoring host that has Shakedown, which gives the dashboards their verdicts and steps.
          If it is empty, they do without.
        type: str
