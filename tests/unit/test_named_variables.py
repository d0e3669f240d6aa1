"""A message that tells the user to set an inventory variable names one that exists."""

import ast
import os
import re

import pytest
from tools import reference

from shakedown.paths import ROOT
from shakedown.spec.site import ContainerSettings, ImageSettings

SPECIFIED = {name for role in os.listdir(reference.ROLES) for name in reference.variables(role)[0]["options"]}
KEYS = {"shakedown_image": ImageSettings.model_fields, "shakedown_container": ContainerSettings.model_fields}


def unknown(text):
    """A recording rule's name has colons, and a metric's labels are in braces."""
    for name, key in re.findall(r"(?<![\w-])(shakedown_\w+)(?![\w{]|:\w)(?:\.([a-z_]+))?", text):
        if name not in SPECIFIED:
            yield name
        elif key and key not in KEYS.get(name, [key]):
            yield f"{name}.{key}"


def sentences(source):
    """Its strings of several words, but for Prometheus' pages. A lone name is a metric's, or a key."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.JoinedStr):
            text = "".join(part.value if isinstance(part, ast.Constant) else "X" for part in node.values)
        else:
            text = node.value if isinstance(node, ast.Constant) else None
        if isinstance(text, str) and " " in text and "# TYPE " not in text:
            yield text


def messages():
    for top in ("jobs/shakedown", "playbooks", "containers"):
        for path in sorted((ROOT / top).rglob("*")):
            if path.suffix == ".py" and "shakedown_" in (source := path.read_text()):
                yield from ((path, text) for text in sentences(source))
            elif path.suffix == ".sh" or (path.suffix == ".j2" and top != "playbooks"):
                yield path, path.read_text()
            elif path.suffix == ".yml":  # What a task says, without the expressions that Ansible fills in.
                for said in re.findall(
                    r"^( *)(?:fail_)?msg:(.*(?:\n\1 .*)*)", path.read_text(), re.MULTILINE
                ):
                    yield path, re.sub(r"(?s)\{[{%].*?[%}]\}", "", said[1])


def test_every_variable_that_a_message_names_is_in_a_roles_argument_spec():
    found = list(messages())
    assert any("shakedown_queue_minutes" in text for _, text in found)
    modules = {path.stem for path in reference.ROLES.glob("*/library/*.py")}
    wrong = {(str(path), name) for path, text in found for name in unknown(text) if name not in modules}
    assert not wrong


@pytest.mark.parametrize(
    ("source", "wrong"),
    [
        ('f"{name}: add it to `shakedown_bundles`"', "shakedown_bundles"),
        ('"set shakedown_image.workload, and deploy"', "shakedown_image.workload"),
    ],
)
def test_a_wrong_one_would_be_caught(source, wrong):
    assert {name for text in sentences(source) for name in unknown(text)} == {wrong}
