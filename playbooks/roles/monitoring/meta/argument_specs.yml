---
argument_specs:
  main:
    short_description: Settings and tasks that the monitoring roles share
    options:
      shakedown_dir:
        description: The shared directory.
        type: str
        required: true
      monitoring_mode:
        description: How services run, unless a role's own mode says otherwise.
        type: str
        choices: [user, systemd]
      monitoring_state:
        description: Whether the services run. Their data stays when they stop.
        type: str
        choices: [started, stopped]
      monitoring_uninstall:
        description: When they stop, also delete their units, programs and configuration. remove.yml sets it.
        type: bool
      monitoring_dir:
        description: Where configuration, logs and fetched programs go. Every host must see it.
        type: str
      monitoring_cache_dir:
        description: Where the control machine keeps downloads.
        type: str
      monitoring_cpus:
        description: The housekeeping CPUs that the services keep to, such as 0-1.
        type: raw
      monitoring_hardening:
        description: Whether to restrict what the services can do. docs/monitoring.md lists the restrictions.
        type: bool
      monitoring_site_checks:
        description: >-
          Whether to refuse what the site's Prometheus or Grafana seems unable to read or reach. Its files are never
          overwritten, either way.
        type: bool
      monitoring_promtool:
        description: >-
          The path of promtool, which validates the configuration before it is written. By default, the one that
          came with Prometheus or is on PATH.
        type: str
      monitoring_tls_cert:
        description: The path on each host of a certificate for its address. It turns TLS on.
        type: str
      monitoring_tls_key:
        description: The path on each host of the certificate's key.
        type: str
      monitoring_tls_ca:
        description: The path on each host of the authority that signed the certificates.
        type: str
      monitoring_user:
        description: The user name that goes with the password.
        type: str
      monitoring_password:
        description: The password that Prometheus and the exporters ask for.
        type: str
        no_log: true
      monitoring_password_hash:
        description: The password's bcrypt hash.
        type: str
        no_log: true
