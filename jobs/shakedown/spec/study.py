"""A study's file. docs/studies.md describes it."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from shakedown.spec.fields import Count, Hostlist, Length, Line, Listed, Lower, Name, Text, Variable
from shakedown.spec.levels import Filesystem, Interconnect, Layout, Tuning
from shakedown.spec.sections import SectionName
from shakedown.spec.yamlfile import Model

Factors = dict[Line, Annotated[list[Text], Listed, Field(min_length=1)]]
Positive = Annotated[float, Field(gt=0)]


def _named(entry: Any) -> Any:
    return {"name": entry} if isinstance(entry, str) else entry


def _profile_word(value: Any) -> Any:
    word = str(value).lower()
    return {"true": "once", "yes": "once", "false": "never", "no": "never"}.get(word, word)


def _switch(value: Any) -> Any:
    words: dict[str, Any] = {"true": {}, "yes": {}, "false": None, "no": None}
    return words.get(str(value).lower(), value)


def _number(value: Any) -> Any:
    return value.rstrip("% ") if isinstance(value, str) else value


class Search(Model):
    metric: Line = ""
    runs: Annotated[int, Field(ge=1, le=1000)] | None = None


class Entry(Model):
    """A workload, and what this study does differently for it."""

    name: Line
    label: Name | None = Field(None, alias="as")
    size: Name | None = None
    parameters: dict[Variable, Text] = {}
    factors: Factors = {}
    without: Annotated[list[Line], Listed] = []
    repeats: Count | None = None
    alone: bool = False
    share: Annotated[float, Field(gt=0), BeforeValidator(_number)] | None = None
    timeout: Positive | None = None


class Study(Model):
    name: Name
    question: Text = ""
    workloads: Annotated[list[Annotated[Entry, BeforeValidator(_named)]], Listed, Field(min_length=1)]
    factors: Factors = {}
    baseline: dict[Line, Text] = {}
    repeats: Annotated[Count | Literal["auto"], Lower] = 5
    budget: Positive | None = None
    search: Annotated[Search | None, BeforeValidator(_switch)] = None
    energy: bool = False
    retest: bool = False
    every_node: bool = False
    soak: Length | None = None
    contract: Line = ""
    size: Name | None = None
    profile: Annotated[Literal["never", "once", "all"], BeforeValidator(_profile_word)] = "never"
    timeline: Annotated[str, Field(pattern=r"^(\d+\.?\d*:\d+\.?\d*)?$")] = ""
    margin: Annotated[float, Field(gt=0, lt=1)] = 0.02
    timeout: Positive | None = None
    interconnects: dict[Name, Interconnect] = {}
    tunings: dict[Name, Tuning] = {}
    layouts: dict[Name, Layout] = {}
    filesystems: dict[Name, Filesystem] = {}
    nodelist: Hostlist = ""
    seed: Text = ""
    sections: Annotated[list[Annotated[SectionName, Lower]], Listed] = []
