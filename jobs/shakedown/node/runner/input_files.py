"""A run's input files. They are kept, once for each distinct set, so that its command can be pasted."""

from __future__ import annotations

import hashlib
import json
import os
import shutil
import tempfile
from pathlib import Path

from shakedown.core.configuration import Configuration
from shakedown.core.errors import InputError
from shakedown.core.model.workload import InputDict
from shakedown.core.run import hpcc_input


def _text(config: Configuration, source: InputDict) -> str:
    if source["generator"] == "hpcc":
        place, memory_mb = config.placement, config.site["node"]["memory_mb"]
        return hpcc_input.generate(place.nodes, place.ranks, memory_mb, config.parameters)
    return (source["text"] or "").format_map(config.placeholders)


def stage_inputs(config: Configuration, campaign: Path) -> Path | None:
    sources = config.workload["inputs"]
    if not sources:
        return None
    texts = {name: _text(config, source) for name, source in sources.items() if not source["path"]}
    links = {name: source["path"] for name, source in sources.items() if source["path"]}
    staged = campaign / "inputs" / hashlib.sha256(json.dumps([texts, links]).encode()).hexdigest()[:12]
    if not staged.exists():
        staged.parent.mkdir(exist_ok=True)
        partial = Path(tempfile.mkdtemp(dir=staged.parent))
        partial.chmod(staged.parent.stat().st_mode)
        for name, text in texts.items():
            (partial / name).write_text(text, encoding="utf-8")
        for name, path in links.items():
            (partial / name).symlink_to(os.path.join("..", path))  # An absolute path stays as it is.
        try:
            partial.rename(staged)
        except OSError:  # Another block was quicker.
            shutil.rmtree(partial)
    return staged


def copy_inputs(staged: Path, work: Path) -> None:
    for source in staged.iterdir():
        try:
            if source.is_dir():
                shutil.copytree(source, work / source.name, dirs_exist_ok=True)
            else:
                shutil.copy2(source, work)
        except OSError as error:  # Of a directory, it has a list of the files that failed.
            why = error.strerror or error.args[0][0][-1]
            raise InputError(
                f"its input {source.name} can't be copied from {os.path.realpath(source)} on "
                f"{os.uname().nodename} ({why}); correct its `path`"
            ) from None
