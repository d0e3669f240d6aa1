"""The report: one HTML file that opens offline. docs/report.md describes it."""

import gc
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from shakedown.analysis.selected import without_selected
from shakedown.analysis.sources import CampaignSource, factor_levels, open_all
from shakedown.core import formatting, records, results
from shakedown.core.campaign import Campaign
from shakedown.core.errors import InputError, suggest
from shakedown.report import outline
from shakedown.report.dataset import Dataset

if TYPE_CHECKING:
    from shakedown.outliers.findings import Diagnosis

Judge = Callable[[Campaign], "Diagnosis"]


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


def _assemble(campaigns: dict[str, Campaign], mask: bool, expect: Path | None, judge: Judge | None) -> str:
    def page() -> str:
        if not judge:
            return outline.assemble(Dataset(campaigns, expect))
        from shakedown.report import certificate

        (campaign,) = campaigns.values()
        return certificate.render(campaign, judge(campaign))

    if not mask:
        return page()
    from shakedown.report import masked

    aliases = masked.prepare(campaigns.values())
    return masked.page(page(), aliases)


def _judge(campaigns: Mapping[str, Campaign], certificate: bool | Judge | None) -> Judge | None:
    """How the nodes are judged, if the report is to be a certificate."""
    if certificate is None:
        certificate = len(campaigns) == 1 and results.is_acceptance(next(iter(campaigns.values())).header)
    if certificate and len(campaigns) > 1:
        raise InputError(f"{', '.join(campaigns)}: a certificate is of one campaign; name one")
    if certificate is True:
        from shakedown.outliers.detection import find

        return find
    return certificate or None


def write(
    campaigns: CampaignSource | Sequence[CampaignSource],
    out: str | os.PathLike[str],
    baselines: Mapping[str, str] | None = None,
    mask: bool = False,
    expect: str | os.PathLike[str] | None = None,
    certificate: bool | Judge | None = None,
) -> Path:
    """Write the report of one or more campaigns to `out`. `baselines` overrides the studies' own.

    `mask` hides the names of hosts and people. `expect` is a file of expected values, or another campaign.
    An acceptance's report is its certificate, unless `certificate` is False. That may also be what judges the nodes.
    """
    out = Path(out)
    if out.is_dir():
        raise InputError(f"{out}: is a directory; name a file, such as {out / 'report.html'}")
    # Opened afresh, since the baselines are set in their headers.
    named = {name: Campaign(each.directory) for name, each in open_all(campaigns).items()}
    if not (judge := _judge(named, certificate)):
        named = {name: without_selected(each) for name, each in named.items()}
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
        page = _assemble(named, mask, Path(expect) if expect else None, judge).encode(errors="replace")
    try:
        records.save(out, page)
    except OSError as error:
        raise InputError(
            f"{out}: can't be written ({error.strerror}); choose another file with --out"
        ) from None
    return out
