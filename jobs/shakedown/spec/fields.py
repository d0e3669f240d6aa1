"""Kinds of value that several of the users' files share."""

import re
import unicodedata
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field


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
Names = Annotated[list[Line], Listed]
Environment = dict[Variable, Text]
Directory = Annotated[
    str,
    _matching(
        r"/[^\x00-\x1f,:\\]*[^\x00-\x1f,:\\/]",
        "must be a full path without , : or \\, which Apptainer can't bind",
    ),
]
