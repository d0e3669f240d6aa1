"""Environment Modules. The guests have the same test for Lmod."""

import shells

MODULEFILES = "/usr/share/modules/modulefiles"


def test_no_run_and_no_probe_depends_on_the_modules_that_the_shell_had_loaded(deployed):
    shells.install(MODULEFILES)
    try:
        shells.assert_the_same_from_each(deployed, "python3")
    finally:
        shells.remove(MODULEFILES)
