"""Mask a finished page. Every text is visited, packed or not, so a new section needs nothing here."""

import csv
import html
import io
import re
from collections.abc import Callable, Collection
from functools import cache
from typing import Any

from shakedown.charts import canvas
from shakedown.core.campaign import Campaign
from shakedown.report import packing
from shakedown.transfer import masking
from shakedown.transfer.aliases import Aliases

# The page is our own, in which < > and " are escaped wherever they are not markup.
_MARKUP = re.compile(
    r'<script type="application/gzip" id="pack-(?P<number>\d+)">(?P<packed>[^<]*)'
    r"|<(?P<code>script|style)>.*?</(?P=code)>"
    r"|(?P<label><text [^>]*>)(?P<short>[^<]*)<title>(?P<whole>[^<]*)"
    r"|(?P<tag><[^>]*>)|(?P<text>[^<]+)",
    re.DOTALL,
)
_ATTRIBUTE = re.compile(
    r' ((?:data-(?!csv|more|into|pack)|aria-label|title|alt|value)[\w-]*|href(?!="(?:#|data:)))="([^"]*)"'
)
_PACK_OF = re.compile(r'<button [^>]*\bdata-(csv|more)="(\d+)"')
_CUT = re.compile(r"(?<!\S)\S*(\n\n\[\.\.\. [\d,]+ bytes cut \.\.\.\]\n\n)\S*")


class _Rewriter:
    """Passes each text of a page through `change`."""

    def __init__(self, change: Callable[[str], str], kinds: dict[str, str]) -> None:
        """`kinds` says, by number, which packs hold CSV or markup. It is added to as their buttons are met."""
        self._change, self._kinds = cache(change), kinds

    def _escaped(self, text: str) -> str:
        plain = html.unescape(text)
        return text if (changed := self._change(plain)) == plain else html.escape(changed)

    def _csv(self, text: str) -> str:
        limit = csv.field_size_limit(len(text) + 1)
        rows = list(csv.reader(io.StringIO(text, newline="")))
        csv.field_size_limit(limit)
        lines = io.StringIO()
        csv.writer(lines).writerows([self._change(cell) for cell in row] for row in rows)
        return lines.getvalue()

    def _packed(self, value: Any, kind: str) -> Any:
        if isinstance(value, dict):
            return {key: self._packed(part, key) for key, part in value.items()}
        if isinstance(value, list):
            return [self._packed(part, "") for part in value]
        if not isinstance(value, str):
            return value
        if kind in ("svg", "more"):
            return self.markup(value)
        if kind == "csv":
            return self._csv(value)
        # Half a name would not be recognised.
        return self._change(_CUT.sub(r"\1", value) if " bytes cut " in value else value)

    def _part(self, match: re.Match[str]) -> str:
        if match["text"]:
            return self._escaped(match["text"])
        if match["tag"]:
            return _ATTRIBUTE.sub(lambda each: f' {each[1]}="{self._escaped(each[2])}"', match["tag"])
        if match["packed"]:
            value = self._packed(packing.unpack(match["packed"]), self._kinds.get(match["number"], ""))
            return match[0].removesuffix(match["packed"]) + packing.pack(value)
        if match["label"] and (whole := self._escaped(match["whole"])) != match["whole"]:
            short = canvas.shorten(html.unescape(whole), canvas.width_of(html.unescape(match["short"])))
            return f"{match['label']}{html.escape(short)}<title>{whole}"
        return match[0]

    def markup(self, markup: str) -> str:
        self._kinds.update((number, kind) for kind, number in _PACK_OF.findall(markup))
        return _MARKUP.sub(self._part, markup)


def prepare(campaigns: Collection[Campaign]) -> Aliases:
    """Before the page is made: leave out the dashboards' links, and mask the reasons, which it cuts short."""
    aliases = masking.aliases_for(campaigns)
    for campaign in campaigns:
        campaign.header.get("system", {}).pop("grafana_url", None)
        recorded = (run for attempt in campaign.attempts for run in attempt.runs)
        for run in (*recorded, *campaign.runs, *campaign.superseded):  # A search's are copies.
            if run.get("reason"):
                run["reason"] = aliases.hide(run["reason"])
        reasons = campaign.amendments.exclusions
        reasons.update({key: aliases.hide(reason) for key, reason in reasons.items()})
    return aliases


def page(text: str, aliases: Aliases) -> str:
    """A name that one text gives away is hidden in all."""
    texts: list[str] = []
    kinds: dict[str, str] = {}

    def note(each: str) -> str:
        texts.append(each)
        return each

    _Rewriter(note, kinds).markup(text)
    aliases.learn(texts)
    return _Rewriter(aliases.hide, kinds).markup(text)
