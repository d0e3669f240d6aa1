"""The rules, the playbook's stack and the dashboards again, under the newest Prometheus that Debian has."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from debian_packages import unpack
from tools.dashboards.programs import PROMETHEUS_PROGRAMS


@pytest.mark.extended
def test_they_pass_under_prometheus_3(tmp_path):
    programs = unpack("sid", tmp_path, *PROMETHEUS_PROGRAMS) / "usr/bin"
    assert "version 3." in subprocess.check_output([programs / "prometheus", "--version"], text=True)
    files = [Path(__file__).with_name(f"test_{name}.py") for name in ("dashboards", "stack", "drawn")]
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *files],
        env={**os.environ, "SHAKEDOWN_TEST_PROMETHEUS": str(programs)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout[-6000:]
