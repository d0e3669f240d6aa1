"""The code that runs on the cluster, as zip files that any Python from 3.9 on can run."""

import io
import zipfile
from functools import cache
from pathlib import Path

from shakedown.paths import PACKAGE


def _pack(package: str, needs: list[Path]) -> bytes:
    """The same source always gives the same bytes."""
    sources = [PACKAGE / "__init__.py", *needs, *(PACKAGE / package).rglob("*.py")]
    members = {f"shakedown/{path.relative_to(PACKAGE)}": path.read_bytes() for path in sorted(sources)}
    main = f"from shakedown.{package}.__main__ import main\n\nmain()\n"
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in {"__main__.py": main.encode(), **members}.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, 1)
    return packed.getvalue()


@cache
def node_program() -> bytes:
    return _pack("node", list((PACKAGE / "core").rglob("*.py")))


@cache
def tuner_program() -> bytes:
    """The tuner runs as root, so its zip holds only the modules of core/ that it imports."""
    needs = ("__init__.py", "errors.py", "formatting.py", "hostlist.py")
    return _pack("tuner", [PACKAGE / "core" / name for name in needs])
