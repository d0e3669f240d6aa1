"""Environment Modules. The guests have the same test for Lmod."""

import shells
from bench.cluster import on_node, shell

MODULEFILES = "/usr/share/modules/modulefiles"


def test_no_run_and_no_probe_depends_on_the_modules_that_the_shell_had_loaded(deployed):
    shells.install(MODULEFILES)
    try:
        shells.assert_the_same_from_each(deployed, "python3")
    finally:
        shells.remove(MODULEFILES)


HIERARCHY = f"""
mkdir -p {MODULEFILES}/compiler /opt/below/leaf
printf '#%%Module\\nprepend-path MODULEPATH /opt/below\\nsetenv COMPILER 1\\n' > {MODULEFILES}/compiler/1
printf '#%%Module\\nsetenv LEAF 1\\n' > /opt/below/leaf/1
"""
LOAD = "import sys; sys.path[0] = sys.argv[1]; from shakedown.core import modules; print(modules.load(['leaf/1']))"


def test_a_module_is_found_below_the_sites_default_ones_or_else_on_the_shells_own_path(deployed):
    load = ["python3", "-c", LOAD, next(deployed.directory.glob("campaigns/*/runner.pyz"))]
    shell("sh", "-ec", HIERARCHY, user="root")
    try:
        assert "can't load the modules leaf/1" in on_node(*load).stderr
        assert shell("bash", "-lc", 'module use /opt/below; exec "$@"', "bash", *load) == "{'LEAF': '1'}\n"
        shell("sh", "-c", "echo module load compiler/1 > /etc/profile.d/zz-default.sh", user="root")
        assert shell(*shells.SHELLS["cron"], *load) == "{'COMPILER': '1', 'LEAF': '1'}\n"
    finally:
        shell(
            "rm", "-rf", "/opt/below", f"{MODULEFILES}/compiler", "/etc/profile.d/zz-default.sh", user="root"
        )
