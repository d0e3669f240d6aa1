"""The standard-library types that nodes use say what the pydantic models, the witness and the collectors say."""

import os
import shutil
import subprocess
import sys
import types
import typing
from typing import Annotated, Literal, get_args, get_origin, get_type_hints

import pytest
import recorded
from pydantic import BaseModel
from sites import configuration
from tools import interface

from shakedown.core.campaign import Campaign
from shakedown.core.model.evidence import NodeEvidence
from shakedown.core.model.plan import Plan
from shakedown.core.model.settings import SettingsDict
from shakedown.core.model.site import SiteDict
from shakedown.core.model.workload import WorkloadDict
from shakedown.core.proofs import common
from shakedown.core.schema import Header, Run
from shakedown.paths import ROOT
from shakedown.spec.site import Settings, Site
from shakedown.spec.workload import Workload
from shakedown.transfer.sources import ImportedRun


def outline(kind):
    """A type without its names and constraints, so that a model and a TypedDict can be compared."""
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is Annotated:
        return outline(arguments[0])
    if origin is Literal:
        return sorted(map(repr, arguments))
    if origin in (typing.Union, types.UnionType):
        return "one of", sorted(repr(outline(each)) for each in arguments)
    if origin:
        return origin, *map(outline, arguments)
    if typing.is_typeddict(kind):
        return dict(sorted((name, outline(each)) for name, each in get_type_hints(kind).items()))
    if issubclass(kind, BaseModel):
        return dict(sorted((name, outline(field.annotation)) for name, field in kind.model_fields.items()))
    return kind


def faults(value, kind, place=""):
    """Where stored JSON is not what its type says."""
    origin, arguments = get_origin(kind), get_args(kind)
    if typing.is_typeddict(kind) and isinstance(value, dict):
        hints = get_type_hints(kind)
        found = [f"{place}.{key} is missing" for key in kind.__required_keys__ - value.keys()]
        found += [f"{place}.{key} is not in the type" for key in value.keys() - hints.keys()]
        return found + [
            f for key in value.keys() & hints for f in faults(value[key], hints[key], f"{place}.{key}")
        ]
    if origin in (typing.Union, types.UnionType):
        return min((faults(value, each, place) for each in arguments), key=len)
    if origin is dict and isinstance(value, dict):
        return [f for key, each in value.items() for f in faults(each, arguments[1], f"{place}.{key}")]
    if origin is list and isinstance(value, list):
        return [f for each in value for f in faults(each, arguments[0], f"{place}[]")]
    if origin is Literal:
        fits = value in arguments
    else:
        fits = kind is typing.Any or type(value) is kind or (kind is float and type(value) is int)
    return [] if fits else [f"{place} is {value!r}, not {kind}"]


@pytest.mark.parametrize(
    ("model", "typed", "left_out"),
    [(Site, SiteDict, []), (Settings, SettingsDict, []), (Workload, WorkloadDict, ["build"])],
)
def test_each_model_and_its_typed_dictionary_have_the_same_keys_and_types(model, typed, left_out):
    assert {key: each for key, each in outline(model).items() if key not in left_out} == outline(typed)


def test_a_new_plan_is_what_its_type_says():
    plan = configuration("hpcc", interconnect="ib", layout="mpi-smt", tuning="no-thp").plan
    assert faults(plan, Plan) == []
    assert faults({**plan, "timeout": "soon"}, Plan) == [".timeout is 'soon', not <class 'float'>"]


def test_what_the_last_release_stored_is_what_the_types_say(tmp_path):
    shutil.unpack_archive(interface.LIST.with_name("format-1.tar.gz"), tmp_path)
    for name, kind in (("lossy", Run), ("imported", ImportedRun)):
        campaign = Campaign(tmp_path / name)
        assert faults(campaign.header, Header) == faults(campaign.runs, list[kind]) == []
    assert faults(Campaign(tmp_path / "lossy").plan(), Plan) == []


def test_the_evidence_that_real_nodes_gave_is_what_its_type_says():
    kinds = dict.fromkeys(get_args(common.TextKey), str) | dict.fromkeys(get_args(common.NumberKey), int)
    kinds |= dict.fromkeys(get_args(common.FlagKey), bool)
    studies = [path.name.removesuffix(".json.gz") for path in recorded.DIRECTORY.glob("study-*")]
    nodes = [
        node for study in studies for run in recorded.read(study)["runs"] for node in run["nodes"].values()
    ]
    assert len(nodes) > 10
    for node in nodes:
        assert faults({"readings": {}, **node}, NodeEvidence) == []
        for key, values in node["seen"].items():
            assert faults(values, list[str if key.startswith("env.") else kinds[key]], key) == []


def test_every_key_that_proofs_may_ask_for_is_one_that_the_witness_writes():
    source = "".join(path.read_text() for path in (ROOT / "containers/src/witness").glob("*.c")).replace(
        "\\", ""
    )
    keys = [key for each in (common.TextKey, common.NumberKey, common.FlagKey) for key in get_args(each)]
    assert [key for key in keys if f'"{key}"' not in source] == []


MISSPELT = {  # A file, a piece of it, and that piece with a slip.
    "core/run/launch.py": ('site["directory"], *(', 'site["directroy"], *('),
    "core/launchers/srun.py": ('["threads_per_core"]', '["thread_per_core"]'),
    "core/factors/layout.py": ('plan["interconnects"]', 'plan["interconnect"]'),
    "node/runner/run.py": ('node["ucx_warnings"]', 'node["ucx_warning"]'),
    "node/runner/input_files.py": ('workload["inputs"]', 'workload["input"]'),
    "node/runner/block.py": ('result.record["status"]', 'result.record["stauts"]'),
    "core/proofs/ranks.py": ('seen(nodes, "world")', 'seen(nodes, "wrold")'),
}


def test_a_misspelt_key_of_the_site_the_plan_a_record_or_the_evidence_fails_mypy(tmp_path):
    for part in ("core", "node"):
        shutil.copytree(ROOT / "jobs/shakedown" / part, tmp_path / "shakedown" / part)
    shutil.copy(ROOT / "jobs/shakedown/__init__.py", tmp_path / "shakedown")
    for name, (right, wrong) in MISSPELT.items():
        path = tmp_path / "shakedown" / name
        text = path.read_text()
        assert right in text, name
        path.write_text(text.replace(right, wrong))
    command = [sys.executable, "-m", "mypy", "--strict", "--cache-dir", os.devnull, "shakedown"]
    printed = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False).stdout
    blamed = {
        line.partition(":")[0].removeprefix("shakedown/")
        for line in printed.splitlines()
        if ": error:" in line
    }
    assert blamed == MISSPELT.keys(), printed
