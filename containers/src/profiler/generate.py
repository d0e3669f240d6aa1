"""Write the profiler's wrappers as C: generate.py functions.txt wrappers.c"""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path


@dataclass(frozen=True)
class Function:
    name: str
    family: str
    parameters: tuple[tuple[str, str], ...]  # C type and name.
    before: str
    after: str
    large: bool = False

    def typed(self) -> list[tuple[str, str]]:
        count, displacement = ("MPI_Count", "MPI_Aint") if self.large else ("int", "int")
        return [
            (kind.replace("COUNT", count).replace("DISPLACEMENT", displacement), name)
            for kind, name in self.parameters
        ]


def forms(function: Function, marks: list[str]) -> list[Function]:
    made = [function]
    if "i" in marks:
        made.append(
            replace(
                function,
                name="I" + function.name.lower(),
                parameters=(*function.parameters, ("MPI_Request *", "request")),
                after=f"{function.after}; posted(call, request)",
            )
        )
    return made + [replace(one, large=True) for one in made if "c" in marks]


def parse(table: str) -> Iterator[Function]:
    types: dict[str, str] = {}
    section = ""
    for line in re.sub(r"\n +", " ", table).splitlines():
        fields = [field.strip() for field in line.split("|", 2)]
        if not line or line.startswith("#"):
            continue
        if line.startswith("["):
            section = line.strip("[]")
        elif section == "parameters" and len(fields) == 2:
            types.update(dict.fromkeys(fields[1].split(), fields[0]))
        elif len(fields) != 3:
            raise ValueError(f"'{line}' needs three fields: functions | parameters | accounting")
        elif unknown := set(fields[1].split()) - set(types):
            raise ValueError(f"{fields[0]}: '{min(unknown)}' has no type; add it under [parameters]")
        else:
            parameters = tuple((types[name], name) for name in fields[1].split())
            before, _, after = fields[2].rpartition(">>")
            for name, *marks in (word.split("+") for word in fields[0].split()):
                yield from forms(Function(name, section, parameters, before, after), marks)


def statements(code: str, indent: int) -> list[str]:
    return [f"{' ' * indent}{part.strip()};" for part in code.split(";") if part.strip()]


def wrapper(function: Function, index: int) -> list[str]:
    """The body, and the two exported names that lead to it. interpose.h explains the words."""
    name = function.name + "_c" * function.large
    typed = function.typed()
    declared = ", ".join(f"word {parameter}_" for _, parameter in typed)
    words = ", ".join(f"{parameter}_" for _, parameter in typed)
    # KEEP may have swapped an ignored status for one that we can read.
    passed = ", ".join(f"(word){p}" if kind == "MPI_Status *" else f"{p}_" for kind, p in typed)
    forward = f"((int (*)({', '.join(['word'] * len(typed))}))next)"
    used = set(re.findall(r"\w+", f"{function.before} {function.after} {passed}"))
    lines = [
        f"SIGNATURE({name}, {', '.join(kind for kind, _ in typed)});",
        f"static int profile_{name}({declared}, any_function next)",
        "{",
        "    if (!should_record())",
        f"        return {forward}({words});",
        *(f"    {kind} {p} = ({kind}){p}_;" for kind, p in typed if p in used),
        "    struct call call[1];",
        f"    prepare(call, {index});",
        *statements(function.before, 4),
        "    enter(call);",
        f"    int code = {forward}({passed});",
        "    leave(call);",
    ]
    if after := statements(function.after, 8):
        lines += ["    if (code == MPI_SUCCESS) {", *after, "    }"]
    if "watch" in used:
        lines += ["    if (code != MPI_SUCCESS)", "        forget_freed(call);"]
    lines += ["    finish(call);", "    return code;", "}"]
    for symbol in (f"MPI_{name}", f"PMPI_{name}"):
        lines.append(f"INTERPOSE({symbol}, {declared}) {{ return profile_{name}({words}, NEXT({symbol})); }}")
    return ["#if MPI_VERSION >= 4", *lines, "#endif"] if function.large else lines


def source(functions: list[Function]) -> str:
    families = {function.name: function.family for function in functions}
    names = list(families)
    lines = [
        "/* Made by generate.py from functions.txt. */",
        '#include "accounting.h"',
        f'_Static_assert({len(names)} <= MAX_FUNCTIONS, "raise MAX_FUNCTIONS in tables.h");',
        f"const int function_count = {len(names)};",
        "const struct function functions[] = {",
        *(f'    {{"MPI_{name}", "{family}"}},' for name, family in families.items()),
        "};",
    ]
    for function in functions:
        lines += ["", *wrapper(function, names.index(function.name))]
    return "\n".join(lines) + "\n"


def main(arguments: list[str]) -> str | None:
    if len(arguments) != 2:
        return __doc__
    table, out = map(Path, arguments)
    try:
        out.write_text(source(list(parse(table.read_text()))))
    except (OSError, ValueError) as error:
        return f"{table}: {error}"
    return None


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
