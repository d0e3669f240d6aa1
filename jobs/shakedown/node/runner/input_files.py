"""A run's input files. They are kept, once for each distinct set, so that its command can be pasted."""

from __future__ import annotations

import contextlib
import copy
import hashlib
import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from shakedown.core import modules, slurm
from shakedown.core.configuration import Configuration
from shakedown.core.errors import InputError
from shakedown.core.model.workload import InputDict
from shakedown.core.run import hpcc_input, launch


def _text(config: Configuration, source: InputDict) -> str:
    if source["generator"] == "hpcc":
        place, memory_mb = config.placement, config.site["node"]["memory_mb"]
        return hpcc_input.generate(place.nodes, place.ranks, memory_mb, config.parameters)
    return (source["text"] or "").format_map(config.placeholders)


def _as_planned(config: Configuration) -> Configuration:
    """Inputs are made where the workload usually runs, so that every build and runtime gets the same ones."""
    usual = copy.copy(config)
    usual.workload = config.plan["workloads"][config.workload["name"]]
    usual.in_container, usual.env, usual.directory = usual.workload["runs_in"] != "host", {}, ""
    return usual


def _prepare(config: Configuration, words: list[str], campaign: Path, directory: Path) -> None:
    wrapper = launch.lone_wrapper(config, str(campaign), modules.load(config.workload["modules"]))
    env = modules.environment_with(config.site["container"]["env"] if config.in_container else {})
    try:
        done = subprocess.run(
            [*wrapper, *words],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            cwd=directory,
            env=slurm.step_environment(env) | {"PWD": str(directory)},
            timeout=config.timeout,
        )
    except subprocess.TimeoutExpired:
        raise InputError(f"`prepare` took over {config.timeout:g} s; raise the study's `timeout`") from None
    if done.returncode:
        said = " ".join(done.stdout.decode(errors="replace").split())[-600:]
        raise InputError(f"`prepare` failed with status {done.returncode}: {said}")


def stage_inputs(config: Configuration, campaign: Path) -> Path | None:
    sources, words = (
        config.workload["inputs"],
        [w.format_map(config.placeholders) for w in config.workload["prepare"]],
    )
    if not (sources or words):
        return None
    texts = {name: _text(config, source) for name, source in sources.items() if not source["path"]}
    links = {name: source["path"] for name, source in sources.items() if source["path"]}
    made_of = json.dumps([texts, links, *([config.workload["name"], words] if words else [])])
    staged = campaign / "inputs" / hashlib.sha256(made_of.encode()).hexdigest()[:12]
    if not staged.exists():
        staged.parent.mkdir(exist_ok=True)
        with (
            tempfile.TemporaryDirectory(dir=staged.parent) as given,
            tempfile.TemporaryDirectory(dir=staged.parent) as made,
        ):
            partial = Path(given)
            for name, text in texts.items():
                (partial / name).write_text(text, encoding="utf-8")
            for name, path in links.items():
                (partial / name).symlink_to(os.path.join("..", path))  # An absolute path stays as it is.
            if words:  # On copies, so that it can't change the originals.
                partial = Path(made)
                copy_inputs(Path(given), partial)
                _prepare(_as_planned(config), words, campaign, partial)
            partial.chmod(staged.parent.stat().st_mode)
            with contextlib.suppress(OSError):  # Another block was quicker.
                partial.rename(staged)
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
