"""Finding the dumps of machine functions in a log, and choosing among them."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace

from mirtool.diagnostics import MirtoolError, did_you_mean

_DECORATION = re.compile(r"\x1b\[[0-9;]*m|(?m:^(?:\d{4}-\d\d-\d\dT[\d:.]+Z ?|(?:> ?)+))")
"""What terminals, CI logs and mail add to a line."""
_START = re.compile(r"# Machine code for function (.*):(?: ([\w, ]*))?$")
_END = re.compile(r"# End machine code for function |\*\*\* Bad machine code|```")
_HEADING = re.compile(r"(?:[#;] )?(?:\*\*\* IR Dump |# )(After|Before) (.*)")
_HEADING_TAIL = re.compile(r"(?: on \S+)?(?: \*\*\*)?:?$")
_UNCHANGED = re.compile(r"(.*) on (\S+) omitted because no change \*\*\*")
_OLD_FORMAT = re.compile(r"(?m)^(?:\d+B\s+)?BB#\d+:")
_TARGET_OPTION = re.compile(
    r"(?<!\S)--?(mtriple|triple|march|mcpu|target-cpu|mattr)[=\s]([\w.,+-]+)"
)
_OPTION_NAMES = {"triple": "mtriple", "target-cpu": "mcpu"}


@dataclass
class Dump:
    """The text of one machine function, as `MachineFunction::print` gave it."""

    function: str
    line: int
    """The number, in the log, of the first of `lines`."""
    properties: frozenset[str] | None = None
    """None for a pasted piece that lacks the first line."""
    when: str = ""
    """`after` or `before` its pass, if a heading says so."""
    title: str = ""
    """What the heading calls the pass, such as `Legalizer (legalizer)`."""
    lines: list[str] = field(default_factory=list)
    has_end: bool = False
    is_repeated: bool = False
    """Whether it stands for a dump that `-print-changed` left out, as the pass changed nothing."""

    @property
    def is_whole(self) -> bool:
        return self.has_end and self.properties is not None

    @property
    def pass_name(self) -> str:
        """The name of its pass as llc's options spell it, where the heading has that."""
        found = re.search(r"\(([\w.-]+)\)$", self.title)
        return found[1] if found else self.title

    def is_at(self, when: str, name: str) -> bool:
        """Whether it was printed `after` or `before` the pass with this name or title."""
        title = self.title.removesuffix(f" ({self.pass_name})")
        return self.when == when and name in (self.pass_name, title)


def find_dumps(text: str) -> list[Dump]:
    """All dumps in order. A text without the first line of any is one pasted piece."""
    if _OLD_FORMAT.search(text):
        raise MirtoolError("this is a dump of LLVM 5 or earlier, whose notation is not MIR's")
    text = text.removeprefix("\ufeff").replace("\xa0", " ")  # Web pages have no-break spaces.
    lines = [line.strip() for line in _DECORATION.sub("", text).split("\n")]
    dumps = list(_headed_dumps(lines))
    if dumps:
        return dumps
    if re.search(r"(?m)^body: +\||^--- \|", text):
        raise MirtoolError("this is MIR already, and not a dump; 'mirtool fmt' reformats it")
    ends = (n for n, line in enumerate(lines) if _END.match(line) and line[0] != "`")
    end = next(ends, len(lines))
    named = re.search(r"# End machine code for function (.*)\.|- function: +(\S+)", text)
    return [Dump(named[1] or named[2] if named else "f", 1, lines=lines[:end])]


def _headed_dumps(lines: list[str]) -> Iterator[Dump]:
    dump, when, title = None, "", ""
    latest: dict[str, Dump] = {}
    for number, line in enumerate(lines, 1):
        if line[:1] not in ("#", "*", ";", "`"):
            if dump:
                dump.lines.append(line)
        elif start := _START.match(line):
            properties = frozenset((start[2] or "").replace(",", " ").split())
            yield (dump := Dump(start[1], number + 1, properties, when, title))
            latest[dump.function], when, title = dump, "", ""
        elif heading := _HEADING.match(line):
            dump, when, title = None, "", ""
            if (same := _UNCHANGED.fullmatch(heading[2])) and same[2] in latest:
                yield replace(latest[same[2]], when="after", title=same[1], is_repeated=True)
            elif not line.endswith(("no change ***", "filtered out ***", "ignored ***")):
                when, title = heading[1].lower(), _HEADING_TAIL.sub("", heading[2], count=1)
        elif dump and _END.match(line):
            dump.has_end, dump = line[0] == "#", None
        elif dump:
            dump.lines.append(line)


def named_target(text: str) -> dict[str, str]:
    """The target options that a log names, in a command line or in a dump of IR."""
    found = {_OPTION_NAMES.get(name, name): value for name, value in _TARGET_OPTION.findall(text)}
    if "mtriple" in found or "march" not in found:
        found.pop("march", None)  # Beside a triple, it is likely to be clang's.
    if triple := re.search(r'target triple = "([\w.-]+)"', text):
        found.setdefault("mtriple", triple[1])
    return found


def choose_dumps(
    dumps: list[Dump], functions: Collection[str] = (), when: str = "", place: str = ""
) -> list[Dump]:
    """One dump of each function: the last, or that `after` or `before` a pass such as `name,1`."""
    by_function: dict[str, list[Dump]] = defaultdict(list)
    for dump in dumps:
        by_function[dump.function].append(dump)
    for name in functions:
        if name not in by_function:
            raise MirtoolError(f"there is no dump of '{name}'{did_you_mean(name, by_function)}")
    histories = [each for name, each in by_function.items() if not functions or name in functions]
    if not when:
        return [history[-1] for history in histories]

    name, _, number = place.rpartition(",")
    name, instance = (name, int(number)) if name and number.isdecimal() else (place, 0)
    chosen = [dump for each in histories for dump in _at(each, when, name)[instance:][:1]]
    if not chosen:
        hint = did_you_mean(name, {dump.pass_name for dump in dumps} - {name})
        raise MirtoolError(f"there is no dump {when} '{place}'{hint or '; --list shows them all'}")
    return chosen


def _at(history: list[Dump], when: str, name: str) -> list[Dump]:
    """A function's dumps at each run of a pass. The neighbouring dump serves as well."""
    if exact := [dump for dump in history if dump.is_at(when, name)]:
        return exact
    other, step = ("after", -1) if when == "before" else ("before", 1)
    places = (index + step for index, dump in enumerate(history) if dump.is_at(other, name))
    return [history[index] for index in places if 0 <= index < len(history)]


def list_dumps(dumps: list[Dump], functions: Collection[str] = ()) -> str:
    """A line for each dump: where it is, its function, and the option that chooses it."""
    seen: dict[tuple[str, str, str], int] = defaultdict(int)
    rows = []
    for dump in (each for each in dumps if not functions or each.function in functions):
        instance = seen[key := (dump.function, dump.when, dump.pass_name)]
        seen[key] += 1
        if dump.is_repeated:
            continue
        place = f"{dump.when} {dump.pass_name}{f',{instance}' if instance else ''}"
        rows.append(
            f"{max(dump.line - 1, 1):>7}  {dump.function}  {place * bool(dump.when)}".rstrip()
        )
    return "".join(f"{row}\n" for row in rows)
