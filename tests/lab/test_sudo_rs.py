"""The role's sudoers rules under the real sudo-rs, as Debian 13 packages it."""

import subprocess

import jinja2
import pytest
from ansible.plugins.filter.core import regex_replace

from shakedown.image.bootstrap import CONTAINED, bootstrap
from shakedown.lab import layout
from shakedown.paths import ROOT

pytestmark = pytest.mark.extended


def accepts(text):
    layout.HOME.mkdir(exist_ok=True)
    root = bootstrap(layout.ROOTS, "trixie", ["sudo-rs"])
    check = 'mount -t tmpfs tmp "$0/tmp" && umask 337 && cat > "$0/tmp/r" && chroot "$0" visudo-rs -cf /tmp/r'
    return subprocess.run([*CONTAINED, "sh", "-c", check, root], input=text, text=True).returncode == 0


def test_sudo_rs_accepts_the_rules_and_rejects_what_the_role_leaves_out_there():
    environment = jinja2.Environment(trim_blocks=True)
    environment.filters["regex_replace"] = regex_replace
    template = environment.from_string((ROOT / "playbooks/roles/tuning/templates/sudoers.j2").read_text())
    plan = {"users": ["alice", "%bench"], "config": {"profiles": {"quiet": {}, "my.own+2": {}}}}
    rules = template.render(tuning_plan=plan, tuning_program="/opt/tune")
    assert "/opt/tune apply my.own+2\n" in rules and "*" not in rules
    assert accepts(rules)
    assert not accepts("Defaults!/opt/tune !requiretty, env_reset, !setenv\n")
