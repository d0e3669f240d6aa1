"""The YAML files that users write, read as plain text and checked against a model, with errors by line.

No value is given a type by how it looks: `on`, `010` and `1.10` stay as written until a model asks for a
number. Nothing in a file can run code.
"""

import re
import typing
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from shakedown.core.errors import InputError, read_bounded, suggest

MOST_MIB = 1
MOST_DEPTH = 20
MOST_VALUES = 200_000  # After aliases are expanded.

Place = tuple[str | int, ...]
M = TypeVar("M", bound=BaseModel)
_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


def _spelling(key: object) -> str:
    return str(key).strip().lower().replace("-", "_").replace(" ", "_")


class Model(BaseModel):
    """Refuses unknown keys, takes known ones in any letter case, and takes an empty value as not given."""

    model_config = ConfigDict(
        extra="forbid",
        coerce_numbers_to_str=True,
        allow_inf_nan=False,
        regex_engine="python-re",
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _normalise_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        known = keys_of(cls)
        tidy = {_spelling(key) if _spelling(key) in known else key: value for key, value in data.items()}
        if len(tidy) < len(data):
            raise ValueError("has a key twice, spelt in two ways; keep one")
        return {key: value for key, value in tidy.items() if value is not None or key not in known}


def keys_of(model: type[BaseModel]) -> dict[str, Any]:
    return {info.alias or name: info.annotation for name, info in model.model_fields.items()}


def _models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in typing.get_args(annotation):
        yield from _models_in(argument)


def _keys_at(model: type[BaseModel], place: Sequence[str | int]) -> list[str]:
    for step in place:
        model = next(_models_in(keys_of(model).get(str(step))), model)
    return list(keys_of(model))


@dataclass
class Document:
    name: str  # For messages: the file's path, or the inventory.
    data: Any
    lines: dict[Place, int] = field(default_factory=dict)
    source: bytes = b""  # As it was read, if it is a file.

    def error(self, place: Place, message: str) -> InputError:
        folded = tuple(map(_spelling, place))
        known = (folded[:length] for length in range(len(place), -1, -1))
        line = next((self.lines[part] for part in known if part in self.lines), None)
        return InputError(f"{self.name}:{line}: {message}" if line else f"{self.name}: {message}")

    def validate(self, model: type[M]) -> M:
        if not isinstance(self.data, dict):
            raise self.error(
                (), f"must be lines of `key: value`, with keys such as {', '.join(_keys_at(model, ())[:3])}"
            )
        try:
            return model.model_validate(self.data)
        except ValidationError as failure:
            # A misspelt key also makes the right one missing, and is the more useful of the two.
            fault = min(failure.errors(), key=lambda error: error["type"] != "extra_forbidden")
            place = tuple(
                step for step in fault["loc"] if not re.match(r"\[key\]|.*\[.*\]|(int|str)$", str(step))
            )
            path = ".".join(step for step in place if isinstance(step, str))
            if fault["type"] == "extra_forbidden":
                message = f"unknown key '{place[-1]}'; {suggest(str(place[-1]), _keys_at(model, place[:-1]))}"
            elif fault["type"] == "missing":
                message = f"`{path}` is missing; add it"
            elif fault["type"] == "value_error":
                message = f"{path + ': ' if path else ''}{fault['msg'].removeprefix('Value error, ')}"
            else:
                wanted = fault["msg"].replace("Input should", "should").partition(", unable")[0]
                message = f"{path}: {wanted[0].lower()}{wanted[1:]}, not {str(fault['input'])[:80]!r}"
            raise self.error(place, message) from None


class _Builder:
    def __init__(self, name: str) -> None:
        self.document, self._count = Document(name, None), 0

    def build(self, node: yaml.Node, place: Place) -> Any:
        self._count += 1
        self.document.lines.setdefault(place, node.start_mark.line + 1)
        if self._count > MOST_VALUES or len(place) > MOST_DEPTH:
            raise self.document.error(
                place, f"expands past {MOST_VALUES:,} values or {MOST_DEPTH} levels; use fewer aliases"
            )
        if not re.fullmatch(r"tag:yaml.org,2002:(map|seq|str|null|bool|int|float|timestamp|value)", node.tag):
            raise self.document.error(place, f"has the tag {node.tag}; remove it, or put the value in quotes")
        if isinstance(node, yaml.SequenceNode):
            return [self.build(item, (*place, str(index))) for index, item in enumerate(node.value)]
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, place)
        return None if node.tag.endswith(":null") else node.value

    def _mapping(self, node: yaml.MappingNode, place: Place) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for key, value in node.value:
            where = f"{self.document.name}:{key.start_mark.line + 1}"
            if not isinstance(key, yaml.ScalarNode):
                raise InputError(f"{where}: a value that starts with {{ or [ must be in quotes")
            if key.value in own:
                raise InputError(f"{where}: '{key.value}' is given twice; keep one")
            inner = (*place, _spelling(key.value))
            self.document.lines.setdefault(inner, key.start_mark.line + 1)
            if key.value == "<<" and isinstance(value, yaml.MappingNode):
                merged |= self.build(value, inner)
            else:
                own[key.value] = self.build(value, inner)
        return merged | own


def _hint(line: str) -> str:
    if "```" in line:
        return "remove the ``` lines around it"
    if "\t" in line:
        return "indent with spaces, not tabs"
    if re.search("[\u00a0\u2018\u2019\u201c\u201d]", line):
        return "replace the word processor's quotes or spaces with plain ones"
    return "check the indentation, put # before a title or comment, and quote text that holds : or #"


def read(path: Path) -> Document:
    """The parser decodes it, as UTF-8 or, after a byte-order mark, as UTF-16."""
    data = read_bounded(path, MOST_MIB, "keep large inputs in files of their own")
    try:
        depth = 0
        for event in yaml.parse(data, _Loader):  # Before composing, which recurses.
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > MOST_DEPTH:
                where = f"{path}:{event.start_mark.line + 1}" if event.start_mark else path
                raise InputError(f"{where}: nests past {MOST_DEPTH} levels; flatten it")
        roots = [root for root in yaml.compose_all(data, _Loader) if root.value]
    except yaml.reader.ReaderError as error:
        number = data.count(b"\n", 0, error.position) + 1
        raise InputError(
            f"{path}:{number}: is not UTF-8 text ({error.reason}); save it as plain text in UTF-8"
        ) from None
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        number = mark.line if mark else 0
        problem = getattr(error, "problem", "")
        line = "".join(data.decode(errors="replace").splitlines()[max(number - 1, 0) : number + 1])
        raise InputError(f"{path}:{number + 1}: is not YAML ({problem}); {_hint(line)}") from None
    if not roots:
        raise InputError(f"{path}: is empty; write lines of `key: value` in it")
    if len(roots) > 1:
        raise InputError(f"{path}: holds several documents; keep one in a file")
    builder = _Builder(str(path))
    builder.document.data, builder.document.source = builder.build(roots[0], ()), data
    return builder.document
