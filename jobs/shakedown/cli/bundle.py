from pathlib import Path

import click

from shakedown.core import terminal

_PATH = click.Path(path_type=Path)


@click.command("bundle")
@click.option("--site", type=_PATH, help="The cluster's probe.json or site.json.")
@click.option("--out", metavar="FILE", type=_PATH, help="The archive.  [default: shakedown-VERSION-SITE.tar]")
@click.option(
    "--set",
    "assignments",
    metavar="NAME=VALUE",
    multiple=True,
    help="An inventory variable: shakedown_image, shakedown_cache_dir, or a monitoring program's "
    "_download, _release_url, _version or _sha256.",
)
@click.option(
    "--image", "ready", metavar="FILE", type=_PATH, multiple=True, help="Use this image, and build none."
)
@click.option(
    "--add", "added", type=_PATH, multiple=True, help="A study, or a directory of them, to include."
)
@click.option("--python", metavar="3.12", help="The login node's Python.  [default: one that the probe saw]")
@click.option("--with-python", is_flag=True, help="Include a Python, even if the login node has one.")
@click.option(
    "--arch", metavar="aarch64", help="The login node's architecture, without --site.  [default: x86_64]"
)
def bundle_command(
    site: Path | None,
    out: Path | None,
    assignments: tuple[str, ...],
    ready: tuple[Path, ...],
    added: tuple[Path, ...],
    python: str | None,
    with_python: bool,
    arch: str | None,
) -> None:
    """Write an offline kit: one checksummed archive that an ordinary user deploys without internet.

    It holds images for the site's MPIs, wheels for its login node, the playbooks, the monitoring programs, an
    installer and a README. Without --site it holds just enough to probe the cluster.

    \b
    shakedown bundle --out probe-kit.tar
    shakedown bundle --site probe.json
    shakedown bundle --site site.json --add acceptance.yml --set 'shakedown_image={bundles: [hpcc, lammps]}'
    """
    from shakedown.kit import assemble, settings, target
    from shakedown.spec import site as site_file

    probed = site_file.load_probed(site) if site else None
    login = target.choose(probed, arch or "", python or "", with_python)
    out = out or assemble.default_name(probed, login)
    assemble.write(out, probed, login, settings.read(probed, assignments), ready, added, terminal.say)
