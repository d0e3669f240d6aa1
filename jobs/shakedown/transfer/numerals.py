"""Read numbers as spreadsheets in any country write them. A file has one decimal mark, which is never guessed."""

import math
import re
from collections.abc import Iterable

from shakedown.core.errors import InputError

MARKS = {"point": ".", "comma": ","}


def _grammar(decimal: str, group: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?P<group>[{group} '])\d{{3}}(?:(?P=group)\d{{3}})*"
    indian = r"|[1-9]\d?(?:,\d\d)+,\d{3}" if group == "," else ""
    plain = rf"(?:\d+(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][-+]?\d+)?"
    return re.compile(rf"[-+]?(?:(?:{grouped}{indian})(?:[{decimal}]\d*)?|{plain})", re.ASCII)


_GRAMMARS = {".": _grammar(".", ","), ",": _grammar(",", ".")}
_TYPOGRAPHY = str.maketrans({"\u2212": "-", "\xa0": " ", "\u202f": " ", "\u2009": " ", "\u2019": "'"})


def read(text: str, mark: str) -> float | None:
    """The finite number that `text` is with this decimal mark, or None."""
    text = text.translate(_TYPOGRAPHY).strip()
    if not _GRAMMARS[mark].fullmatch(text):
        return None
    value = float(re.sub("[ ',]" if mark == "." else "[ '.]", "", text).replace(",", "."))
    return value if math.isfinite(value) else None


def decimal_mark(values: Iterable[tuple[str, str]], point_is_usual: bool) -> str:
    """The mark that a file's values show, each given with its place.

    1,234 and 1.234 show nothing by themselves. Where fields are separated by commas (`point_is_usual`),
    the second is a decimal unless another value says otherwise.
    """
    shown: dict[str, tuple[str, str]] = {}
    doubtful = None
    for place, text in values:
        point, comma = read(text, "."), read(text, ",")
        if (point is None) != (comma is None):
            shown.setdefault("." if comma is None else ",", (place, text))
        elif point != comma and not (point_is_usual and "." in text):
            doubtful = doubtful or f"{place}: '{text}' may be {point:g} or {comma:g}"
    if len(shown) == 2:
        (place, text), (other_place, other) = shown[","], shown["."]
        raise InputError(
            f"{place}: '{text}' needs a decimal comma, but '{other}' ({other_place}) needs a decimal point; "
            "write all values one way"
        )
    if not shown and doubtful:
        raise InputError(
            f"{doubtful}, and no other value settles it; pass --decimal point or --decimal comma"
        )
    return next(iter(shown), ".")
