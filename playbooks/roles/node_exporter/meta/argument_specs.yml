---
argument_specs:
  main:
    short_description: Export a node's counters
    options:
      node_exporter_mode:
        description: With existing the site's exporters are scraped, and with relay jobs pass counters through files.
        type: str
        choices: [user, systemd, existing, relay]
      node_exporter_port:
        description: The port on the node's management address.
        type: int
      node_exporter_collectors:
        description: The only collectors that run.
        type: list
        elements: str
      node_exporter_arguments:
        description: Further arguments.
        type: list
        elements: str
      node_exporter_sysfs:
        description: Where sysfs is mounted.
        type: str
      node_exporter_textfile_dir:
        description: Where the tuner says which profile is applied.
        type: str
      node_exporter_program:
        description: The path of the node exporter. By default an installed one is used, or else one is fetched.
        type: str
      node_exporter_download:
        description: Whether to fetch the makers' release if none is installed.
        type: bool
      node_exporter_version:
        description: The release to fetch. Set its checksums with it.
        type: str
      node_exporter_release_url:
        description: Where the release's archives are, such as a mirror.
        type: str
      node_exporter_sha256:
        description: The archive's checksum for each architecture. Those of the pinned releases are known.
        type: dict
