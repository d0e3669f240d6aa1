"""Text in a CSV file, kept from being read as a formula."""

import re

_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def defuse(text: str) -> str:
    """Text that a spreadsheet will show and not compute. `restore` undoes it exactly."""
    return "'" + text if _FORMULA.match(text) else text


def restore(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text
