"""What every command and role owes its user: examples that parse, completion, and a current reference."""

import os
import re
import shlex
import subprocess
import sys
from itertools import takewhile
from pathlib import Path
from unittest import mock

import click
import pytest
from tools import reference

from shakedown.cli import arguments, shakedown

CONTEXTS = {context.command_path: context for context in reference.commands()}


def parse(words):
    """As the command line would, without running anything."""
    context = click.Context(shakedown)
    while isinstance(context.command, click.Group) and words:
        name, command, words = context.command.resolve_command(context, words)
        assert command, f"there is no command {name}"
        context = click.Context(command, context, name, **command.context_settings)
    try:
        with mock.patch.object(arguments, "find_campaign"):
            context.command.parse_args(context, words)
    except click.BadParameter as error:  # An example's files are not here.
        if "does not exist" not in error.message:
            raise


@pytest.mark.parametrize("path", CONTEXTS)
def test_its_help_has_examples_and_they_parse(path):
    shown = CONTEXTS[path].get_help().partition("\nOptions:")[0]
    examples = re.findall(rf"^ +(?:[\d*]+ )*({path}(?: .*)?)$", shown, re.MULTILINE)  # Or a crontab's.
    assert examples, f"give `{path}` an example in its docstring"
    for example in examples:
        words = shlex.split(example, comments=True)
        parse(list(takewhile(lambda word: word not in (">", "|"), words[1:])))


@pytest.mark.parametrize("words", ["plan smt --sight s --out o", "lab sideways", "list colours", "init"])
def test_a_wrong_example_would_be_caught(words):
    with pytest.raises(click.UsageError):
        parse(words.split())


def test_tab_completes_commands_options_choices_and_studies_in_bash(tmp_path):
    (tmp_path / "smt-mine.yml").touch()
    script = """
        eval "$(shakedown completion bash)"
        function=$(complete -p shakedown | sed 's/.*-F \\([^ ]*\\).*/\\1/')
        for line; do
            COMP_WORDS=($line) COMPREPLY=()
            COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
            "$function" shakedown
            echo "${COMPREPLY[*]}"
        done"""
    typed = {
        "bun": "bundle",
        "bundle --wi": "--with-python",
        "list wo": "workloads",
        "plan smt": "smt smt-mine.yml",
    }
    done = subprocess.run(
        ["bash", "-c", script, "bash", *(f"shakedown {line}" for line in typed)],
        env=os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.defpath}"},
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert done.stdout.splitlines() == list(typed.values()), done.stderr


@pytest.mark.parametrize("role", sorted(os.listdir(reference.ROLES)))
def test_a_roles_argument_spec_covers_its_variables(role):
    spec, defaults = reference.variables(role)
    assert defaults.keys() <= spec["options"].keys()


def test_the_reference_is_current():
    assert reference.PAGE.read_text() == reference.text(), "run: python tools/reference.py"
