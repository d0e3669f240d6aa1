"""Kinds of value that several of the users' files share."""

import re
import unicodedata
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from shakedown.core import hostlist
from shakedown.core.errors import InputError
from shakedown.core.units import in_base


def _matching(pattern: str, fix: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(f"{text[:80]!r} {fix}")
        return text

    return AfterValidator(check)


def _listed(value: Any) -> Any:
    """One value stands for a list of one."""
    return value if isinstance(value, list) else [value]


def _lower(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _as_text(value: Any) -> Any:
    """An inventory's YAML has already made true and false of some words."""
    return str(value).lower() if isinstance(value, bool) else "" if value is None else value


def _seconds(value: Any) -> Any:
    if not (
        match := re.fullmatch(r"(\d{1,6}(?:\.\d{1,6})?) ?([a-z]*)", str(value).strip().lower(), re.ASCII)
    ):
        raise ValueError(f"'{str(value)[:80]}' is no length of time; write it like 90s, 30min or 4h")
    base, size = in_base("min" if match[2] == "m" else match[2])
    if base != "s":
        raise ValueError(f"'{value}' needs a unit of time; write it like 90s, 30min or 4h")
    return f"{float(match[1]) * size:.15g} s"


def _hostlist(text: str) -> str:
    try:
        hostlist.expand(text)
    except InputError as error:
        raise ValueError(str(error)) from None
    return text


def in_seconds(length: str) -> float:
    """Of a `Length`."""
    return float(length.removesuffix(" s"))


Listed = BeforeValidator(_listed)
Lower = BeforeValidator(_lower)
Count = Annotated[int, Field(ge=1, le=100_000_000)]
Name = Annotated[
    str,
    AfterValidator(lambda text: unicodedata.normalize("NFC", text)),  # macOS saves accents apart.
    _matching(
        r"[^\W_][\w.+ -]{0,63}",
        "must be up to 64 letters, digits, spaces and . _ + -, from a letter or digit",
    ),
]
Variable = Annotated[
    str, _matching(r"[A-Za-z_][A-Za-z0-9_]*", "must be letters, digits and _, from a letter")
]
Text = Annotated[str, BeforeValidator(_as_text), _matching(r"[^\0]*", "holds a null character; remove it")]
Line = Annotated[str, BeforeValidator(_as_text), _matching(r"[^\x00-\x1f]*", "must be on one line")]
Length = Annotated[str, BeforeValidator(_seconds)]  # Of time. It keeps a unit, so that it can be read again.
Hostlist = Annotated[
    str,
    _matching(r"[\w.,\[\]-]*", "is no host list; write it like n[01-04,07],gpu1, without spaces"),
    AfterValidator(_hostlist),
]
Names = Annotated[list[Line], Listed]
Environment = dict[Variable, Text]
Directory = Annotated[
    str,
    _matching(
        r"/[^\x00-\x1f,:\\]*[^\x00-\x1f,:\\/]",
        "must be a full path without , : or \\, which Apptainer can't bind",
    ),
]
