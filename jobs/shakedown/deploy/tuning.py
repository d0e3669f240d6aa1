"""The logic of the role `tuning`: checking the tuning profiles, packing the tuner, and placing its epilog."""

import base64
import hashlib
import posixpath
import re
from pathlib import Path
from typing import Annotated, Literal, Self, TypedDict

from pydantic import AfterValidator, Field, model_validator

from shakedown.core import records
from shakedown.core.errors import InputError, suggest
from shakedown.pack import tuner_program
from shakedown.spec import catalog, yamlfile
from shakedown.spec.fields import Line, Listed, Names, Text
from shakedown.spec.yamlfile import Document, Model
from shakedown.tuner import boot, slurm, vocabulary

DISABLED = "#shakedown-tune runs this# "  # The role puts it before the site's own Epilog line.
DROP_IN = "zz-shakedown"  # Slurm runs a pattern's scripts from the last name to the first.


def _plain_path(text: str) -> str:
    if not re.fullmatch(r"((/[\w.+-]+)+)?", text, re.ASCII):
        raise ValueError(f"{text!r} must be a full path of letters, digits and . _ + -, as sudoers needs")
    return text


PlainPath = Annotated[str, AfterValidator(_plain_path)]


class TuningProfile(Model):
    summary: Text = ""
    settings: Annotated[dict[str, Text], Field(min_length=1)]
    optional: Names = []

    @model_validator(mode="after")
    def _is_known(self) -> Self:
        try:
            self.settings = {knob: vocabulary.check(knob, value) for knob, value in self.settings.items()}
        except InputError as error:
            raise ValueError(str(error)) from None
        for knob in set(self.optional) - set(self.settings):
            raise ValueError(f"`optional` names '{knob}', which is not set; {suggest(knob, self.settings)}")
        return self


class BootLevel(Model):
    kernel_arguments: Annotated[list[Annotated[str, Field(pattern=r"^[\w.,:=/+-]+\Z")]], Listed] = []
    os_release: Line = ""
    command: Names = []

    @property
    def is_stock(self) -> bool:
        return boot.is_stock(
            {
                "kernel_arguments": self.kernel_arguments,
                "os_release": self.os_release,
                "command": self.command,
            }
        )


class Options(Model):
    """The role's variables, without their prefix."""

    dir: Annotated[PlainPath, Field(min_length=2)]
    users: Annotated[list[Annotated[str, Field(pattern=r"^%?\w[\w.@-]*\Z")]], Listed] = []
    slurm_bin: PlainPath = ""
    slurm_conf: PlainPath = ""
    site_epilog: Line = ""
    storage_interfaces: Names | None = None
    boot_levels: dict[Annotated[str, Field(pattern=r"^[A-Za-z_][\w.=]*\Z")], BootLevel] = {}

    @model_validator(mode="after")
    def _can_boot_back(self) -> Self:
        levels = self.boot_levels.values()
        if levels and (len(levels) < 2 or sum(level.is_stock for level in levels) != 1):
            raise ValueError(
                "boot_levels needs, beside its others, one level without kernel_arguments and os_release, "
                "for the nodes as they were; add `stock: {}`"
            )
        commands = [bool(level.command) for level in levels]
        if not all(commands) and (any(commands) or any(level.os_release for level in levels)):
            raise ValueError("boot_levels: with an os_release or a `command`, every level needs a `command`")
        return self


class TuningInput(TypedDict):
    cache: str
    state: Literal["present", "absent"]
    options: object
    profiles: object
    slurm_config: str  # What `scontrol show config` printed.
    slurm_conf: str | None  # The controller's file, in base64.
    allow_disruptive: bool
    reserved: bool


class EpilogPlacement(TypedDict):
    """How our epilog joins the site's."""

    drop_in: str  # A script to add to the site's directory. Without one, slurm.conf must name ours.
    chained: str  # The site's script, if ours must run it.
    replaces: str  # A pattern for the line of slurm.conf that must then go.
    named: bool  # Slurm has ours already.


def profiles(wanted: object) -> dict[str, TuningProfile]:
    """A list of shipped names and of mappings from a name to its definition; or one such mapping."""
    where, shipped = "shakedown_tuning_profiles", catalog.shipped("tunings/profiles")
    found = {}
    for entry in wanted if isinstance(wanted, list) else [wanted]:
        for name, own in (entry if isinstance(entry, dict) else {str(entry): None}).items():
            if not vocabulary.PROFILE_NAME.fullmatch(name) or name == "default":
                raise InputError(
                    f"{where}: {name[:80]!r} can't name a profile; use up to 64 letters, digits and . _ + -, "
                    "and not `default`, which is the nodes as they are"
                )
            if not own and name not in shipped:
                raise InputError(
                    f"{where}: '{name}' is not shipped and has no `settings`; {suggest(name, shipped)}"
                )
            document = Document(f"{where}, {name}", own) if own else yamlfile.read(shipped[name])
            found[name] = document.validate(TuningProfile)
    return found


def _drop_in(patterns: list[str]) -> str:
    """A name that the site's Epilog pattern would match."""
    for pattern in patterns:
        directory, name = posixpath.split(pattern)
        script = f"{directory}/{name.replace('*', DROP_IN, 1)}"
        if "*" in name and pattern.startswith("/") and not re.search(r"[*?\[]", script):
            return script
    return ""


def _epilog_line(script: str) -> str:
    """A pattern for its line in slurm.conf."""
    return rf'[ \t]*(?i:Epilog)[ \t]*=[ \t]*"?{re.escape(script)}"?[ \t]*(?:#.*)?$'


def _chained(theirs: list[str], slurm_conf: str | None, options: Options) -> str:
    """The site's script, which ours must run since it takes its place as Slurm's only one."""
    if slurm_conf is None:
        if theirs and not options.site_epilog:
            raise InputError(
                f"this Slurm runs one epilog, and has {theirs[0]}. Set tuning_slurm_controllers, to let the role "
                "edit slurm.conf; or set tuning_site_epilog to that script's full path, and edit it yourself"
            )
        return options.site_epilog
    if not theirs:
        disabled = re.findall(rf"^{re.escape(DISABLED)}(.*)", slurm_conf, re.MULTILINE)
        return "".join(slurm.epilogs_in("\n".join(disabled))[-1:]) or options.site_epilog
    line = f"^(?:{re.escape(DISABLED)})?{_epilog_line(theirs[0])}"
    if not (re.fullmatch(r"/[^*?\[]*", theirs[0]) and re.search(line, slurm_conf, re.MULTILINE)):
        raise InputError(
            f"Epilog={theirs[0]} is not one script's full path on a line of its own in slurm.conf, so the role "
            "won't replace it; unset tuning_slurm_controllers, and see 'The epilog' in docs/administration.md"
        )
    return theirs[0]


def place_epilog(config: str, slurm_conf: str | None, options: Options) -> EpilogPlacement:
    """`slurm_conf` is the controller's, if the role may edit it."""
    ours, present = f"{options.dir}/epilog", slurm.setting(config, "Epilog")
    theirs = [pattern for pattern in present if pattern != ours]
    drop_in = "" if ours in present else _drop_in(theirs)
    displaced = [] if slurm.takes_several_epilogs(config) else theirs
    chained = "" if drop_in else _chained(displaced, slurm_conf, options)
    return {
        "drop_in": drop_in,
        "chained": chained,
        "replaces": f"^({_epilog_line(chained)})",
        "named": ours in present,
    }


def _helpers_conf(options: Options) -> str:
    """AllowUserBoot takes no groups."""
    if not options.boot_levels:
        return ""
    users = [user for user in options.users if user[0] != "%"]
    lines = [f"Feature={name} Helper={options.dir}/boot-feature" for name in options.boot_levels]
    lines += [f"MutuallyExclusive={','.join(options.boot_levels)}"]
    lines += [] if "ALL" in users else [f"AllowUserBoot={','.join(users or ['root'])}"]
    return "\n".join([*lines, "ExecTime=90", "BootTime=900"])


def stage(given: TuningInput) -> dict[str, object]:
    options = Document("the inventory's tuning_ variables", given["options"]).validate(Options)
    conf = (
        None
        if given["slurm_conf"] is None
        else base64.b64decode(given["slurm_conf"]).decode(errors="replace")
    )
    if given["state"] == "absent":
        return {"epilog": {"drop_in": _drop_in(slurm.setting(given["slurm_config"], "Epilog"))}}
    chosen = profiles(given["profiles"])
    if not options.users:
        raise InputError("tuning_users is empty; list who may tune, as users, %groups or ALL")
    epilog = place_epilog(given["slurm_config"], conf, options)
    program = Path(
        given["cache"], "programs", f"tuner-{hashlib.sha256(tuner_program()).hexdigest()[:12]}.pyz"
    )
    if not program.exists():
        program.parent.mkdir(parents=True, exist_ok=True)
        records.replace(program, tuner_program())
    config = options.model_dump(include={"slurm_bin", "slurm_conf", "storage_interfaces", "boot_levels"}) | {
        "directory": options.dir,
        "profiles": {name: profile.model_dump(exclude={"summary"}) for name, profile in chosen.items()},
        "allow_disruptive": given["allow_disruptive"],
        "expects_reservation": given["reserved"],
        "drop_in": epilog["drop_in"],
    }
    return {
        "program": str(program),
        "config": config,
        "epilog": epilog,
        "users": options.users,
        "helpers_conf": _helpers_conf(options),
    }
