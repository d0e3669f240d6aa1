---
argument_specs:
  main:
    short_description: Run Grafana, or give the dashboards to the site's
    options:
      grafana_mode:
        description: With files or api the site's Grafana is provisioned.
        type: str
        choices: [user, systemd, files, api]
      grafana_address:
        description: The address to listen on.
        type: str
      grafana_port:
        description: The port to listen on.
        type: int
      grafana_url:
        description: Where users find Grafana.
        type: str
      grafana_provisioning_dir:
        description: Grafana's provisioning directory.
        type: str
      grafana_dashboards_dir:
        description: Where the dashboards' JSON goes.
        type: str
      grafana_data_dir:
        description: Where Grafana keeps its database.
        type: str
      grafana_api_token:
        description: A service account's token, for the mode api.
        type: str
        no_log: true
      grafana_site_user:
        description: For the mode files, the user that the site's Grafana runs as, as a name or as UID:GID.
        type: str
      grafana_program:
        description: The path of bin/grafana. By default an installed one is used, or else one is fetched.
        type: str
      grafana_download:
        description: Whether to fetch the makers' release if none is installed.
        type: bool
      grafana_version:
        description: The release to fetch. Set its checksums with it.
        type: str
      grafana_release_url:
        description: Where the release's archives are, such as a mirror.
        type: str
      grafana_archive:
        description: >-
          The archive's name there, if it has a build number, with ARCH for the architecture. Such as
          grafana_13.3.2_44555861735_linux_ARCH.tar.gz.
        type: str
      grafana_sha256:
        description: The archive's checksum for each architecture. Those of the pinned releases are known.
        type: dict
