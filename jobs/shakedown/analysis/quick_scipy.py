"""SciPy's special functions, without the quarter of a second that `import scipy.special` takes.

That is as long as a whole `compare` of a small campaign. Nearly all of it goes to wrapping the compiled
functions for other array libraries than NumPy, so this loads the compiled module alone. The module's name is
private to SciPy: if a release changes it, the ordinary import serves instead.

Only the `compare` command does this. A program that calls the library gets SciPy as usual.
"""

import contextlib
import importlib
import importlib.util
import sys
from functools import cache
from types import ModuleType

_PACKAGE = "scipy.special"
_is_enabled = False


def enable() -> None:
    global _is_enabled
    _is_enabled = True


@cache
def special(*functions: str) -> ModuleType:
    """A module that has these functions of scipy.special."""
    if _is_enabled and _PACKAGE not in sys.modules and (spec := importlib.util.find_spec(_PACKAGE)):
        sys.modules[_PACKAGE] = importlib.util.module_from_spec(spec)  # Its __init__.py is not run.
        try:
            with contextlib.suppress(ImportError, AttributeError):
                compiled = importlib.import_module(f"{_PACKAGE}._ufuncs")
                if all(hasattr(compiled, name) for name in functions):
                    return compiled
        finally:
            del sys.modules[_PACKAGE]
    return importlib.import_module(_PACKAGE)
