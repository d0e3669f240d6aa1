"""What the definition of an interconnect, a layout or a tuning comes to on a given site."""

from __future__ import annotations

from shakedown.core.model.site import SiteDict


class Unavailable(Exception):
    """The site lacks what a configuration needs. It is skipped, with this reason."""


def version_tuple(version: str) -> tuple[int, ...]:
    return tuple(int(part) for part in version.split(".") if part.isdigit())


def require_disruption_allowed(site: SiteDict, harm: str) -> None:
    if not (site["allow_disruptive"] or "reservation" in site["slurm"]["options"]):
        raise Unavailable(f"it can {harm}; use a reservation, or set shakedown_allow_disruptive")
