import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).resolve().parents[1]


@pytest.fixture(scope="session")
def samples():
    """Other people's benchmark output and tables, which are kept beside the checkout and not in it."""
    directory = ROOT.parent / "shared"
    if not (directory / "outputs").is_dir():
        pytest.skip("the outside sample files are not beside this checkout")
    return directory


@pytest.fixture(scope="session")
def cli():
    """Run the real command: cli("plan", path, expect=2).stderr"""

    def run(*arguments, expect=0, **options):
        command = [sys.executable, "-m", "shakedown", *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, **options)
        assert "Traceback" not in done.stderr, done.stderr
        assert expect is None or done.returncode == expect, done.stdout + done.stderr
        return done

    return run
