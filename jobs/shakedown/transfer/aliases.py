"""One alias for each name, such as host-1 or user-2, and text with the aliases in the names' places."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import cache

from shakedown.core import formatting, hostlist
from shakedown.core.errors import InputError
from shakedown.transfer import names

_MOST_LISTED = 200_000  # In all host lists together. Beyond that, a list gets one alias as a whole.
_PARTS = re.compile(
    rf"(?P<path>{names.PATH})|(?P<address>{names.ADDRESS})|(?P<list>{names.HOST_LIST})|(?P<word>{names.WORD})"
)
_JOINTS = re.compile(r"([._-]+)")
_NUMBERED = re.compile(r"(.*[a-z][a-z_-])(\d+)")


def replacer(aliases: Mapping[str, str]) -> Callable[[str], str]:
    """Gives a text with each name's alias, wherever the name stands as a word. It suits a few names."""
    choices = "|".join(map(re.escape, sorted(aliases, key=len, reverse=True))) or "(?!)"
    pattern = re.compile(rf"(?<![A-Za-z0-9])(?:{choices})(?![A-Za-z0-9])")
    return cache(lambda text: pattern.sub(lambda match: aliases[match[0]], text))


def _length(listed: str) -> int:
    """Of a host list, without expanding it."""
    ranges = (re.findall(r"(\d{1,18})(?:-(\d{1,18}))?", each) for each in re.findall(r"\[(.*?)\]", listed))
    return math.prod(sum(abs(int(high or low) - int(low)) + 1 for low, high in each) for each in ranges)


def _series(host: str) -> tuple[str, int] | None:
    """What cn017 shares with cn204."""
    match = _NUMBERED.fullmatch(host)
    return (match[1], len(match[2])) if match else None


class Aliases:
    """Tell it the names, or let it `learn` them from every text, before it is asked to `hide` any.

    Letter case is ignored. Hiding a text twice changes nothing more.
    """

    def __init__(self, vocabulary: Iterable[str] = ()) -> None:
        """`vocabulary` is never guessed to be a name: /scratch/lammps may be a workload's directory."""
        self._vocabulary = {word.lower() for word in vocabulary} | names.PUBLIC_HOSTS
        self._of: dict[str, str] = {}  # An alias is its own.
        self._directories: dict[str, str] = {}
        self._full_names: dict[str, str] = {}
        self._qualified: set[str] = set()  # The short names that have been seen with a domain.
        self._domains: set[str] = set()
        self._series: set[tuple[str, int] | None] = set()
        self._given: Counter[str] = Counter()
        self._taken: set[str] = set()
        self._hide_full_names = replacer({})
        self._hidden: dict[str, str] = {}
        self._lists: dict[str, list[str]] = {}
        self._listed = 0

    def _members(self, listed: str) -> list[str]:
        """Of a host list; none if it is malformed or too long."""
        if "[" not in listed:
            return [listed]
        if listed not in self._lists and self._listed + _length(listed) <= _MOST_LISTED:
            with suppress(InputError):
                self._lists[listed] = hostlist.expand(listed)
                self._listed += len(self._lists[listed])
        return self._lists.get(listed, [])

    def _new(self, kind: str) -> str:
        while True:
            self._given[kind] += 1
            if (alias := f"{kind}-{self._given[kind]}") not in self._taken:
                self._of[alias] = alias
                return alias

    def _alias(self, kind: str, name: str) -> str:
        if name not in self._of:
            self._of[name] = self._new(kind)
        return self._of[name]

    def _unknown(self, given: Iterable[str]) -> list[str]:
        new = {name.lower() for name in given if re.search(r"[^\W\d_]", name)} - names.COMMON
        self._taken |= new
        self._hidden.clear()
        return sorted((name for name in new if name not in self._of), key=formatting.natural)

    def add_hosts(self, hosts: Iterable[str], guessed: bool = False) -> None:
        """Each is a name or a host list. A host has one alias with and without its domain."""
        for host in self._unknown(each for listed in hosts for each in self._members(listed) or [listed]):
            short, _, domain = host.partition(".")
            if guessed and domain and not re.search(r"\d", short) and short not in self._of:
                self._alias("host", host)  # Its first part may be a word, such as www or docs.
                continue
            if domain and short not in self._qualified and short not in names.COMMON and not short.isdigit():
                self._of[host] = self._alias("host", short)
                self._qualified.add(short)
            self._alias("host", host)
            self._series.add(_series(short))
            self._domains.update([domain] * ("." in domain))

    def add_other_name(self, host: str, other: str) -> None:
        """The kernel's name for a node may not be Slurm's."""
        if alias := self._of.get(host.lower()):
            self._of |= dict.fromkeys(self._unknown([other, other.partition(".")[0]]), alias)
            self._series.add(_series(other.lower().partition(".")[0]))

    def add_users(self, users: Iterable[str]) -> None:
        """Each is a login, an address or a full name, whose parts are then hidden too."""
        for user in sorted(set(users)):
            words = re.findall(names.WORD, user.partition("@")[0])
            if len(words) > 1 and "@" not in user:
                self._full_names[user] = self._alias("user", user.lower())
                words = [word for word in words if len(word) > 2 and word.lower() not in self._vocabulary]
            for word in self._unknown(words):
                self._alias("user", word)
        self._hide_full_names = replacer(self._full_names)

    def add_clusters(self, clusters: Iterable[str]) -> None:
        for name in self._unknown(set(clusters) - self._vocabulary):
            alias = self._alias("cluster", name)
            if not re.fullmatch(names.WORD, name):
                self._full_names |= {each: alias for each in clusters if each.lower() == name}
        self._hide_full_names = replacer(self._full_names)

    def learn(self, texts: Iterable[str]) -> None:
        found = {pair for pair in names.found_in("\n".join(texts)) if pair[1].lower() not in self._vocabulary}
        self.add_hosts((name for kind, name in found if kind == "host"), guessed=True)
        self.add_users(name for kind, name in found if kind == "user")

    def _whole(self, name: str) -> str | None:
        """The alias of a name that is known, numbered like a known host, or in a known host's domain."""
        if name in self._of or name in self._vocabulary:
            return self._of.get(name)
        short, _, domain = name.partition(".")
        if name in self._domains:
            return self._alias("domain", name)
        if domain in self._domains:
            return self._of.get(short) or self._alias("host", name)
        return self._alias("host", name) if (series := _series(name)) and series in self._series else None

    def _word(self, word: str) -> str:
        """Names may be joined to other words, as in cn1-ib0 or sam_tuned. The longest is taken."""
        pieces, start = _JOINTS.split(word), 0
        while start < len(pieces):
            for stop in range(min(len(pieces), start + 15), start, -2):
                if alias := self._whole("".join(pieces[start:stop]).lower()):
                    pieces[start:stop] = [alias]
                    break
            start += 2
        return "".join(pieces)

    def _list(self, listed: str) -> str:
        if not (members := self._members(listed)):
            return self._alias("hosts", listed.lower())
        hidden = [self._word(member) for member in members]
        if hidden == members:
            stem, bracket, rest = listed.partition("[")
            if not any(each[0] == stem for each in self._series if each):
                return self._word(stem) + bracket + rest
        return hostlist.fold(
            self._alias("host", old.lower()) if new == old else new
            for old, new in zip(members, hidden, strict=True)
        )

    def _directory(self, name: str) -> str:
        if name.lower() in names.USUAL_DIRECTORIES | self._vocabulary or not name:
            return self._word(name)
        if alias := self._whole(name.lower()):
            return alias
        if name not in self._directories:
            self._directories[name] = self._new("dir")
        return self._directories[name]

    def _path(self, path: str) -> str:
        """Nothing tells which directory of /gpfs/a/b/c is a person's, so none that is unusual is shown."""
        stop = path[len(path.rstrip(".")) :]  # A sentence's.
        parts = path.removesuffix(stop).split("/")
        if names.SYSTEM_PATH.match(path) or (not parts[1] and parts[2] in names.PUBLIC_HOSTS):
            return "/".join(map(self._word, parts)) + stop
        is_file = parts[-2] == "bin" or names.FILE_NAME.fullmatch(parts[-1])
        last = self._word if is_file else self._directory
        return "/".join([*map(self._directory, parts[:-1]), last(parts[-1])]) + stop

    def _part(self, match: re.Match[str]) -> str:
        text, kind = match[0], match.lastgroup
        if kind == "path":
            return self._path(text)
        if kind == "address":
            return self._alias("address", text.lower())
        if text not in self._hidden:
            self._hidden[text] = self._list(text) if kind == "list" else self._word(text)
        return self._hidden[text]

    def hide(self, text: str) -> str:
        return _PARTS.sub(self._part, self._hide_full_names(text) if self._full_names else text)
