"""docs/first-study.md up to its findings, typed as it stands on the guests' head, by a user who installs from a kit."""

import json
import re

import pytest
import recorded
from bench.cluster import checked, on_node, shell
from guests import KIT_HOME as HOME
from guests import ONE_MPI, assert_all_proved

from shakedown.lab import layout
from shakedown.paths import ROOT

pytestmark = pytest.mark.vm

# Where the page has its reader edit the files. Emulated nodes need short runs, and ranks that sleep as they wait.
EDITS = f"""
sed -i 's|^    modules: .*|&\\n    env: {json.dumps(ONE_MPI["debian"]["env"])}|' group_vars/all.yml
sed -i 's|^repeats: .*|repeats: 2\\nsize: smoke|' first.yml
"""


def commands():
    page, found = (ROOT / "docs/first-study.md").read_text().partition("\n## 6. ")[0], []
    for kind, block in re.findall(r"^```(sh|console)\n(.*?)^```", page, re.MULTILINE | re.DOTALL):
        found += block.splitlines() if kind == "sh" else re.findall(r"^\$ (.*)", block, re.MULTILINE)
    return [
        line.replace("/scratch/me", str(HOME)) + (EDITS if line.startswith("cd ") else "") for line in found
    ]


def test_it_reaches_findings_with_the_mpis_module_loaded_and_resumes_from_crons_shell(cluster, installed):
    typed = commands()
    assert typed[0].startswith("module load openmpi") and typed[-1].startswith("shakedown findings")
    printed = checked(
        on_node("env", "LANG=C.UTF-8", "bash", "-lec", "\n".join([f". {installed}/activate", *typed]))
    )
    assert "Passed: no true run was refuted, and no lie passed." in printed
    assert re.search(r"^(Keep|Use) interconnect=", printed, re.MULTILINE), printed
    recorded.keep_capture("vm-lab", shell("cat", HOME / "bench/selftest.json"))

    path = layout.VM_SHARED / shell("sh", "-c", 'ls -d "$0"/bench/shared/campaigns/first-*', HOME).strip()
    loaded = cluster.fetch(path)
    assert_all_proved(loaded)
    assert all(run["provenance"]["mpi"].startswith("Open MPI v5.0") for run in loaded.runs)

    shell("sh", "-c", 'rm "$0"/records/b00002.*', path)
    shell(
        "env",
        "-i",
        f"HOME={layout.VM_SHARED}",
        "PATH=/usr/bin:/bin",
        "python3",
        path / "runner.pyz",
        "submit",
        path,
    )
    again = cluster.finish(path)
    assert_all_proved(again)
    assert [run["provenance"] for run in again.runs] == [run["provenance"] for run in loaded.runs]
