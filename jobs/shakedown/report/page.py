"""Render the sections as one self-contained HTML page."""

import base64
import hashlib
import re
from collections.abc import Sequence
from pathlib import Path

import jinja2

from shakedown import __version__
from shakedown.core import formatting
from shakedown.report.elements import CsvRow, Section, Table, TableCell
from shakedown.report.packing import Packs, as_csv

_ASSETS = Path(__file__).with_name("assets")


def _split_code(text: str) -> list[str]:
    """A sentence's parts, of which every second stood between backticks."""
    return re.split(r"`([^`]+)`", text)


def _csv_rows(table: Table) -> Sequence[CsvRow]:
    if table.data is not None:
        return table.data
    columns, *texts = (
        [c.text if isinstance(c, TableCell) else c for c in row] for row in (table.columns, *table.rows)
    )
    return [dict(zip(columns, row, strict=True)) for row in texts]


def style(*names: str) -> str:
    return "".join((_ASSETS / name).read_text(encoding="utf-8") for name in names)


def environment(packs: Packs) -> jinja2.Environment:
    made = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_ASSETS),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    made.filters.update(
        pack=packs.add,
        csv=as_csv,
        csv_rows=_csv_rows,
        split_code=_split_code,
        kind=lambda element: type(element).__name__,
        count=formatting.count,
    )
    return made


def render(title: str, lead: Sequence[str], sections: Sequence[Section], packs: Packs, runs: int) -> str:
    """`runs` is the pack that lists the runs."""
    script = (_ASSETS / "report.js").read_text(encoding="utf-8")
    return (
        environment(packs)
        .get_template("page.html.j2")
        .render(
            title=title,
            lead=lead,
            sections=[section for section in sections if section.elements],
            packs=packs,
            runs=runs,
            version=__version__,
            style=style("report.css"),
            script=script,
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        )
    )
