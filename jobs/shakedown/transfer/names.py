"""What looks like the name of a host or a person, in a column's heading and in free text.

The text may be any program's output, so each pattern starts only where a word does, or is bounded.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import Literal

from shakedown.transfer import columns

Kind = Literal["host", "user"]

# Words that stand where a name could, and are nobody's.
COMMON = frozenset(
    """
    a all an and any as at auto by default false for in is local localhost masked n na name no none not null of off
    on or the to true unknown up y yes
    account cluster compute cpu cpus core cores gpu gpus host hosts lab login node nodes rank ranks site switch
    admin guest mpiexec mpirun nobody proxy root shakedown slurm srun user users
    aarch64 arm64 linux ppc64le x86_64
    """.split()  # noqa: SIM905
)
# Directories that any site may have. Any other may be named after a person.
USUAL_DIRECTORIES = frozenset(
    """
    . .. .host apps benchmark benchmarks bin build cache campaigns data dev git global gpfs home homes images
    include inputs install lib lib64 libexec local lustre mnt modulefiles modules native nfs null opt output
    outputs people project projects records results run runs sbin scratch shakedown share shared shm slurm
    soft software spack spack-stage spool src stacks sw test tests tmp u user users usr var work workspace
    """.split()  # noqa: SIM905
)
SYSTEM_PATH = re.compile(
    r"(?:/\.host)?/(?:proc|sys|etc|opt|s?bin|lib\d*|usr/(?:s?bin|lib\w*|share|include))/"
)
FILE_NAME = re.compile(
    r".+\.(?:so[.\d]*|sif|img|out|err|log|txt|csv|jsonl?|ya?ml|xml|html|sh|sbatch|py|pyz|[chfox]|cc|cpp|f90|dat|in"
    r"|inp|conf|cfg|gz|tar|exe|h5|nc)",
    re.I,
)
# Publications are credited by these.
PUBLIC_HOSTS = frozenset({"doi.org", "arxiv.org", "osti.gov", "www.osti.gov"})

WORD = r"[^\W_](?:[\w.-]{0,252}[^\W_])?"
_START = r"(?<![\w.-])"
HOST_LIST = rf"{_START}[A-Za-z][\w.-]{{0,62}}(?:\[[\d,-]+\](?:[\w.-]{{0,62}}[^\W_]|[_-](?=\[))?){{1,4}}"
PATH = r"(?:(?<![\w)\]./~-])|(?<=-[LIB])|(?<=file://))(?:/{1,2}[\w.+@%-]{1,255}){2,}"
_BYTE = r"(?:25[0-5]|2[0-4]\d|1?\d?\d)"
# Versions have four parts too, and mostly a first one below 10.
ADDRESS = (
    rf"(?<![\w.-])(?!127\.|255\.|\d\.){_BYTE}(?:\.{_BYTE}){{3}}(?!\w|\.\d)"
    r"|(?<![\w:])(?i:(?:[0-9a-f]{1,4}:){5,19}[0-9a-f]{1,4}"
    r"|[23f][0-9a-f]{3}(?::[0-9a-f]{1,4}){0,5}:(?::[0-9a-f]{1,4}){1,6})(?!\w)"
)

_NUMBERED = r"(?=[A-Za-z][\w.-]{0,62}\d)"
_HOSTS = rf"(?:{HOST_LIST}|{WORD})(?:,(?:{HOST_LIST}|{WORD}))*"
_IS = r"""["']? {0,40}[:=] {0,40}["']?"""
_DOMAIN = (
    r"com|org|net|edu|gov|mil|local|localdomain|internal|lan|cluster|[\w-]{1,63}\."
    r"(?:at|au|be|br|ca|ch|cn|cz|de|dk|es|eu|fi|fr|ie|it|jp|kr|nl|no|nz|pl|pt|ru|sa|se|sg|tw|uk|us|za)"
)
# Each with the text that it can't match without, which is far quicker to look for.
_SIGNS: list[tuple[Kind, str, str]] = [
    (
        "user",
        "/",
        r"/(?:homes?|users?|u|people|[a-z]?scratch)\d*/(?:(?:\d+|\w|sd|users?|homes?)/){0,3}([\w.-]+)",
    ),
    ("user", "/", r"/(?:work|workspace|nobackup)\d*/(?:(?:\d+|\w|users?)/){0,3}([\w.-]+)"),
    ("user", "~", r"(?<![\w~])~([a-z][\w.-]*)/"),
    ("user", "@", rf"{_START}({WORD})@[A-Za-z]"),
    ("user", "id=", r"\b[ug]id=\d+\(([\w.-]+)\)"),
    *(
        ("user", key, rf"(?<![a-z]){key}(?:[ _]?name|id)?{_IS}({WORD})")
        for key in ("user", "logname", "owner", "account", "author")
    ),
    ("user", " by", rf"\b(?:built|compiled|submitted|program started|program ran) by:? {{1,80}}({WORD})"),
    ("host", "@", rf"\w@(?=[A-Za-z])({WORD})"),
    ("host", "://", rf"://(?:[^\s/@]{{1,200}}@)?({WORD})"),
    ("host", ".", rf"{_START}(?=[a-z])((?:[\w-]{{1,63}}\.){{1,8}}(?:{_DOMAIN}))(?![\w-]|\.\w)"),
    ("host", "host", rf"(?<![a-z])host(?:[ _]?(?:name|list))?s?{_IS}({_HOSTS})"),
    ("host", "node", rf"(?<![a-z])node[ _]?(?:name|list)s?{_IS}({_HOSTS})"),
    *(
        ("host", key, rf"(?<![a-z]){key}s?(?:{_IS}| ){_NUMBERED}({_HOSTS})")
        for key in ("node", "host", "machine", "server", "exclude", "running on", "srun: error")
    ),
    ("host", "login", rf"{_START}([\w-]{{0,40}}login-?\d+)\b"),
    ("host", "[", rf"\[(?=[A-Za-z])({WORD}):\d{{3,}} *[\]:]"),  # Open MPI's and UCX's [HOST:PID].
    ("host", " cancelled", rf" on ({WORD}) cancelled"),
    ("host", " on ", rf"\b(?:compiled|built|started|ran|executing) on:? {{1,80}}{_NUMBERED}({WORD})"),
    ("host", " on ", rf"\bon host ({WORD}):"),
    ("host", "built ", rf"\bbuilt .{{0,60}}\bby \S{{1,64}} on ({WORD})"),  # NAMD
    ("user", "built ", rf"\bbuilt .{{0,60}}\bby ({WORD}) on "),
    ("host", "nccl", rf"{_START}({WORD}):\d+:\d+ \[\d+\] nccl"),
    ("host", "linux ", rf"\bmachine{_IS}linux ({WORD})"),  # IOR
    ("host", "linux ", rf"\blinux ({WORD}) \d+\.\d+\.\d"),  # uname -a
    ("host", "task assignment", rf"task assignment *: \d+ ({WORD})"),  # mpiP
    ("host", "[", rf"{_START}(?!cpu|core|rank|thread)(?=[\w.-]{{1,63}}\[\d{{2,}}[,-])({HOST_LIST})"),
]
_COMPILED = [(kind, clue, re.compile(pattern, re.I)) for kind, clue, pattern in _SIGNS]

_HOST_HEADING = re.compile(
    r"(?<!per )(?<!per full )(?<!numa )\b(?:(?:node|host|machine|server|client|switch)(?: ?(?:name|list|id))?e?s?"
    r"|peers?|fqdn)\b"
    r"(?! (?:type|kind|class|count|model|os|arch|cpu|mpi|memory|hours|size)s?\b)|^at (?:from|to)$"
)
_USER_HEADING = re.compile(
    r"\b(?:user|logname|login|owner|author|operator|person|submitter|tester|engineer|contact|who|e?mail|account"
    r"|(?:run|ran|submitted|created|built|tested|measured) by) ?(?:name|id)?s?$"
)


@cache
def kind_of_column(heading: str) -> Kind | None:
    words = " ".join(columns.words(heading))
    return "user" if _USER_HEADING.search(words) else "host" if _HOST_HEADING.search(words) else None


def hosts_in(cell: str) -> list[str]:
    """The names and host lists in a text that holds nothing else. Counts, such as 4, 2x8 or 1k, are none."""
    found = re.findall(f"{HOST_LIST}|{WORD}", cell)
    return [each for each in found if not re.fullmatch(r"[\d.x-]+[kK]?", each)]


def found_in(text: str) -> Iterator[tuple[Kind, str]]:
    """What the text itself shows to be names. A host's may be a host list."""
    folded = text.lower()
    lines = list(dict.fromkeys(zip(text.split("\n"), folded.split("\n"), strict=True)))
    for kind, clue, pattern in _COMPILED:
        if clue in folded:
            for match in dict.fromkeys(
                pattern.findall("\n".join(line for line, low in lines if clue in low))
            ):
                for name in hosts_in(match) if kind == "host" else [match.strip(".")]:
                    if name.lower() not in USUAL_DIRECTORIES and not FILE_NAME.fullmatch(name):
                        yield kind, name
