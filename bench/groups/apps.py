"""The proxies' speed targets. Each module of bench/apps holds one proxy's `rows()`."""

import importlib
import pkgutil
from collections.abc import Iterator

from bench import apps
from bench.harness import Row


def rows() -> Iterator[Row]:
    for module in pkgutil.iter_modules(apps.__path__):
        yield from importlib.import_module(f"{apps.__name__}.{module.name}").rows()
