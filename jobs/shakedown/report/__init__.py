"""The report: one HTML file that opens offline. docs/report.md describes it."""

import gc
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from shakedown.analysis.selected import without_selected
from shakedown.analysis.sources import CampaignSource, factor_levels, open_all
from shakedown.core import formatting, records
from shakedown.core.campaign import Campaign
from shakedown.core.errors import InputError, suggest
from shakedown.report import outline
from shakedown.report.dataset import Dataset


def _set_baselines(campaigns: Mapping[str, Campaign], baselines: Mapping[str, str]) -> None:
    known = factor_levels(campaigns)
    for factor, level in baselines.items():
        option = f"--baseline {formatting.level(factor, level)}"
        if factor not in known:
            raise InputError(f"{option}: no run has that factor; {suggest(factor, known)}")
        if level not in known[factor]:
            raise InputError(f"{option}: no run has that level; {suggest(level, known[factor])}")
    for campaign in campaigns.values():
        campaign.header["baseline"] = {**campaign.header.get("baseline", {}), **baselines}


@contextmanager
def _without_garbage_collection() -> Iterator[None]:
    """Pause the garbage collector, which would walk every record again and again and find nothing to free."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


def _assemble(campaigns: dict[str, Campaign], mask: bool, expect: Path | None) -> str:
    if not mask:
        return outline.assemble(Dataset(campaigns, expect))
    from shakedown.report import masked

    aliases = masked.prepare(campaigns.values())
    return masked.page(outline.assemble(Dataset(campaigns, expect)), aliases)


def write(
    campaigns: CampaignSource | Sequence[CampaignSource],
    out: str | os.PathLike[str],
    baselines: Mapping[str, str] | None = None,
    mask: bool = False,
    expect: str | os.PathLike[str] | None = None,
) -> Path:
    """Write the report of one or more campaigns to `out`. `baselines` overrides the studies' own.

    `mask` hides the names of hosts and people. `expect` is a file of expected values, or another campaign.
    """
    out = Path(out)
    if out.is_dir():
        raise InputError(f"{out}: is a directory; name a file, such as {out / 'report.html'}")
    # Opened afresh, since the baselines are set in their headers.
    named = {name: without_selected(Campaign(each.directory)) for name, each in open_all(campaigns).items()}
    if len({each.directory.resolve() for each in named.values()}) < len(named):
        raise InputError(f"{', '.join(named)}: one campaign is named twice; name each once")
    if out.suffix not in (".html", ".htm") and out.is_file():
        raise InputError(f"{out}: exists and is not an HTML file; choose a name that ends in .html")
    if not out.parent.is_dir():
        raise InputError(
            f"{out}: there is no directory {out.parent}; make it, or choose another file with --out"
        )
    with _without_garbage_collection():
        _set_baselines(named, baselines or {})
        page = _assemble(named, mask, Path(expect) if expect else None).encode(errors="replace")
    try:
        records.save(out, page)
    except OSError as error:
        raise InputError(
            f"{out}: can't be written ({error.strerror}); choose another file with --out"
        ) from None
    return out
