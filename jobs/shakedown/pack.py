"""The code that runs on the cluster, as one zip file that any Python from 3.9 on can run."""

import io
import zipfile
from functools import cache

from shakedown.paths import PACKAGE

_MAIN = "from shakedown.node.__main__ import main\n\nmain()\n"


@cache
def node_program() -> bytes:
    """The same source always gives the same bytes."""
    sources = [PACKAGE / "__init__.py", *(PACKAGE / "core").rglob("*.py"), *(PACKAGE / "node").rglob("*.py")]
    members = {f"shakedown/{path.relative_to(PACKAGE)}": path.read_bytes() for path in sorted(sources)}
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in {"__main__.py": _MAIN.encode(), **members}.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, 1)
    return packed.getvalue()
