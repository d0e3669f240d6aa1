"""A campaign's imported runs, and the rules that stop a run from counting twice or as a false repeat."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from shakedown.core import formatting, results
from shakedown.core.errors import InputError
from shakedown.transfer.sources import DISTINCTIVE, ImportedFile, ImportedRun

_MUCH = 0.75  # More than the half that two tables share if they have one baseline.


@dataclass
class FileOutcome:
    """What became of one file."""

    name: str
    added: list[ImportedRun] = field(default_factory=list)
    known: int = 0  # Runs that the campaign had already.
    replaced: int = 0  # Earlier runs that this file's took the place of.
    warnings: list[str] = field(default_factory=list)


def _rows(runs: Iterable[ImportedRun]) -> Counter[str]:
    """A table's content, whatever the order and spelling of its rows."""
    return Counter(
        json.dumps(
            [run["workload"], run["imported"]["factors"], run["block"], run["status"], row],
            sort_keys=True,
            ensure_ascii=False,
        )
        for run in runs
        for row in (run["measurements"] or (None,))
    )


def _ascii(text: bytes) -> bytes:
    """The part of a log that is the same whichever encoding it was read in."""
    return text.decode("ascii", errors="ignore").rstrip().encode()


def _values(runs: Iterable[ImportedRun]) -> list[float]:
    return [row["value"] for run in runs for row in run["measurements"]]


def _is_relabelled(earlier: list[ImportedRun], later: list[ImportedRun]) -> bool:
    """Whether two files hold much the same values, whatever names, units and levels they give them."""
    old, new = Counter(_values(earlier)), Counter(_values(later))
    shared = old & new
    return len(shared) >= DISTINCTIVE and shared.total() >= _MUCH * max(old.total(), new.total())


def _is_reread(earlier: list[ImportedRun], later: list[ImportedRun]) -> bool:
    """Whether two tables may be one, read in two encodings: equal values, and non-ASCII text in both."""
    return _values(earlier) == _values(later) and not any(
        "".join(_rows(runs)).isascii() for runs in (earlier, later)
    )


def _clues(run: ImportedRun) -> list[str]:
    """What another copy of a run's file would share with it: the path, or the run's first value."""
    return [run["imported"]["path"], json.dumps(_values([run])[:1] or run["workload"])]


def _spell(labels: dict[str, str]) -> str:
    return formatting.levels(labels) or "no label"


class Ledger:
    def __init__(
        self, runs: Iterable[ImportedRun], text_of: Callable[[ImportedRun], bytes], replace: bool
    ) -> None:
        self.runs: dict[str, ImportedRun] = {}
        self._text_of = text_of
        self._replace = replace
        self._files: dict[str, dict[str, ImportedRun]] = defaultdict(dict)
        self._files_by_clue: dict[str, dict[str, None]] = defaultdict(dict)  # In the order of import.
        self._fresh: dict[str, bytes] = {}
        for run in runs:
            self._add(run)

    def _add(self, run: ImportedRun) -> None:
        self.runs[run["run"]] = self._files[run["imported"]["digest"]][run["run"]] = run
        for clue in _clues(run):
            self._files_by_clue[clue][run["imported"]["digest"]] = None

    def _remove(self, run: ImportedRun) -> None:
        del self.runs[run["run"]], self._files[run["imported"]["digest"]][run["run"]]

    def _require_same_labels(self, source: ImportedFile, earlier: ImportedRun) -> None:
        before, now = earlier["imported"]["labels"], source.runs[0]["imported"]["labels"]
        if before != now and not self._replace:
            raise InputError(
                f"{source.name}: these results were imported already, from {earlier['imported']['path']} "
                f"with {_spell(before)}, and can't also count with {_spell(now)}; "
                "check the file's name, or pass --replace to label them anew"
            )

    def _relation(self, source: ImportedFile, earlier: list[ImportedRun], outcome: FileOutcome) -> str | None:
        """Whether a file is the `same` as an earlier one, a `part` of it, or that one `grown` or `edited`."""
        origin = earlier[0]["imported"]
        same_path = origin["path"] == source.path
        if bool(source.text) != ("output" in earlier[0]):
            return None
        if source.text:
            old = _ascii(self._fresh.get(origin["digest"]) or self._text_of(earlier[0]))
            new = _ascii(source.text)
            covers, within = bool(old) and new.startswith(old), old.startswith(new)
            shared = min(sum(len(run["measurements"]) for run in runs) for runs in (earlier, source.runs))
            if (
                not (covers or within)
                and same_path
                and self._replace
                and _is_relabelled(earlier, source.runs)
            ):
                return "edited"
        else:
            old_rows, new_rows = _rows(earlier), _rows(source.runs)
            covers, within, shared = old_rows <= new_rows, new_rows <= old_rows, len(old_rows & new_rows)
            if not covers and not within:
                return self._relation_of_unequal_tables(source, earlier, shared, len(old_rows), outcome)
        alike = covers and within and origin["labels"] == source.runs[0]["imported"]["labels"]
        if not (covers or within) or not (same_path or alike or shared >= DISTINCTIVE):
            return None
        return "same" if covers and within else "grown" if covers else "part"

    def _relation_of_unequal_tables(
        self, source: ImportedFile, earlier: list[ImportedRun], shared: int, rows: int, outcome: FileOutcome
    ) -> str | None:
        """`shared` of the earlier table's `rows` are in the new one too."""
        path, relabelled = earlier[0]["imported"]["path"], _is_relabelled(earlier, source.runs)
        if path == source.path and (relabelled or 2 * shared >= rows or _is_reread(earlier, source.runs)):
            return "edited"
        if relabelled and self._replace:
            return "edited"
        if source.runs[0].get("provenance"):  # An export, whose runs are known by their names.
            return None
        if relabelled:
            outcome.warnings.append(
                f"it has much the same values as {path}, and both are counted; "
                "if it corrects that file, import it again with --replace"
            )
        elif shared >= DISTINCTIVE:
            outcome.warnings.append(f"{shared} of its rows equal rows of {path}; both are counted")
        return None

    def _drop(self, earlier: list[ImportedRun], outcome: FileOutcome) -> None:
        for run in earlier:
            self._remove(run)
        outcome.replaced += len(earlier)

    def _namesakes(self, source: ImportedFile) -> list[list[ImportedRun]]:
        """The runs of each file that came from the same path with the same labels, oldest first."""
        labels = source.runs[0]["imported"]["labels"]
        files = (list(self._files[digest].values()) for digest in self._files_by_clue[source.path])
        return [runs for runs in files if runs and runs[0]["imported"]["labels"] == labels]

    def _settle_earlier_copies(self, source: ImportedFile, outcome: FileOutcome) -> bool:
        """Drop the earlier copies that this file supersedes. False if it holds nothing new."""
        digests = {
            digest for run in source.runs for clue in _clues(run) for digest in self._files_by_clue[clue]
        }
        for digest in sorted(digests):
            earlier = list(self._files[digest].values())
            relation = self._relation(source, earlier, outcome) if earlier else None
            if relation is None:
                continue
            self._require_same_labels(source, earlier[0])
            if relation == "edited" and not self._replace:
                raise InputError(
                    f"{source.name}: was imported before, and some of its rows have changed since; "
                    "pass --replace to put this version in the place of that one"
                )
            if relation in ("same", "part") and not self._replace:
                return False
            self._drop(earlier, outcome)
        # A correction may change every value. Older files of that name were other results, and may be gone.
        if self._replace and not outcome.replaced and (namesakes := self._namesakes(source)):
            self._drop(namesakes[-1], outcome)
        if (self._replace or not source.text) and (kept := sum(map(len, self._namesakes(source)))):
            outcome.warnings.append(
                f"the campaign also counts {formatting.count(kept, 'run')} with other values, "
                "imported earlier from this path"
            )
        return True

    def admit(self, source: ImportedFile) -> FileOutcome:
        outcome = FileOutcome(source.name, warnings=list(source.warnings))
        if source.runs and self._settle_earlier_copies(source, outcome):
            for run in source.runs:
                if earlier := self.runs.get(run["run"]):
                    # In an export, the labels and the problem have become columns.
                    if source.text or earlier["factors"] != run["factors"] | run["imported"]["labels"]:
                        self._require_same_labels(source, earlier)
                    if not self._replace and all(
                        earlier[key] == run[key] for key in ("status", "measurements")
                    ):
                        continue
                    self._remove(earlier)
                    outcome.replaced += 1
                self._add(run)
                outcome.added.append(run)
            self._fresh[source.digest] = source.text
        outcome.known = len(source.runs) - len(outcome.added)
        return outcome


def assign_factors(runs: list[ImportedRun]) -> None:
    """Set each run's factors: its labels, plus the parameters that tell it from runs of a different problem.

    A parameter that differs between runs with the same labels becomes a factor, for every run of
    the workload that is labelled by the same factors.
    A parameter that differs only between labels does not become one, because the labels could then not be
    compared. It stays in the provenance, where `compare` points it out.
    """
    first_seen: dict[object, dict[str, str]] = {}
    varied: dict[object, set[str]] = defaultdict(set)
    for run in runs:
        run["factors"] = run["imported"]["factors"] | run["imported"]["labels"]
        if run["status"] == "ok":
            problem = run["imported"]["problem"]
            other = first_seen.setdefault(results.configuration_of(run), problem)
            unlike = {name for name, _ in problem.items() ^ other.items()}
            varied[run["workload"], frozenset(run["factors"])] |= unlike
    for run in runs:
        names = varied[run["workload"], frozenset(run["factors"])]
        for name, level in run["imported"]["problem"].items():
            if name in names:
                taken = run["factors"].get(name, level) != level
                run["factors"][f"reported.{name}" if taken else name] = level
