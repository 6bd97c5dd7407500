"""What llc writes to standard error, as data."""

import re
import signal
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import StrEnum

from mirtool.llvm.process import Finished


class ComplaintKind(StrEnum):
    """The ways in which llc fails."""

    USAGE = "usage"
    """It refused its command line: an unknown option, pass or target."""
    PARSE = "parse"
    """It could not read the input."""
    VERIFIER = "verifier"
    """The machine verifier found bad code."""
    FATAL = "fatal"
    """It gave up with a message, such as "cannot select"."""
    CRASH = "crash"
    """It died of a signal, a failed assertion or a sanitizer's report."""
    TIMEOUT = "timeout"
    """It passed its time limit."""
    MEMORY = "out-of-memory"
    """It passed its memory limit, or the system refused it memory."""


@dataclass(frozen=True, slots=True)
class Complaint:
    """One thing that llc found wrong. Blocks and registers are in llc's own numbering."""

    kind: ComplaintKind
    message: str
    line: int = 0
    """The line of the input, or 0 where llc names none."""
    column: int = 1
    function: str | None = None
    block: int | None = None
    instruction: str | None = None
    operand: int | None = None
    """The operand's index, definitions included."""
    pass_name: str | None = None
    """The title of the pass at fault, such as "Machine Common Subexpression Elimination"."""
    details: tuple[str, ...] = ()
    """The verifier's further lines, such as "p. register: $x0"."""
    listing: str = ""
    """The whole function, as the verifier printed it."""
    frame: str | None = None
    """For a crash, the innermost function on the stack that has a name."""

    @property
    def opcode(self) -> str | None:
        """The opcode of `instruction`."""
        found = _OPCODE.match(self.instruction or "")
        return found[1] if found else None

    @property
    def is_fallback(self) -> bool:
        """Whether GlobalISel gave up on the function, and was not allowed to fall back."""
        return self.kind is ComplaintKind.FATAL and self.message.startswith(_GIVING_UP)

    @property
    def signature(self) -> str:
        """A name for the fault that stays the same when the input is reduced or renumbered."""
        message = self.message.partition("\n")[0]
        if self.instruction:
            message = message.replace(self.instruction, "")
        if self.function:
            message = re.sub(rf"(?<![\w.]){re.escape(self.function)}(?![\w.])", "_", message)
        for volatile, replacement in _VOLATILE:
            message = re.sub(volatile, replacement, message)
        parts = (self.kind, message.strip(" :"), self.opcode, self.pass_name, self.frame)
        return " | ".join(part for part in parts if part)

    def __str__(self) -> str:
        text = f"line {self.line}: {self.message}" if self.line else self.message
        if self.instruction and self.instruction not in text:
            text += f": {self.instruction}"
        if self.pass_name and self.kind in _DEATHS:
            text += f" in pass '{self.pass_name}'"
        return text


_DEATHS = (ComplaintKind.CRASH, ComplaintKind.TIMEOUT, ComplaintKind.MEMORY)
_OPCODE = re.compile(r"(?:(?:[a-z-]+ )*[%$][^=]* = )?(?:[a-z-]+ (?=[A-Za-z]))*([A-Za-z]\w*)")
_VOLATILE = (
    (r" ?\(in function: .*\)$", ""),
    (r"(Cannot select:) (?:0x\w+|t\d+): .*? = ([\w:]+).*", r"\1 \2"),
    (r"(virtual register) [^\s']+ in", r"\1 _ in"),
    (r"([%$@])[\w.]+", r"\1_"),
    (r"\b(?:0x[0-9a-f]+|\d+)\b", "N"),
)

_ERROR = re.compile(
    r"^(?:(?P<tool>[^\s:][^:\n]*): )??(?:(?P<at>\S+:\d+:\d+): )?error: (?P<text>.*)", re.MULTILINE
)
_PLACE = re.compile(r"(?:^|: )\S*?:(\d+):(\d+):(?: error:)? ?(.*)")
_USAGE = re.compile(r"^\S+: ((?:Unknown command line argument|for the -).*?)(?:  Try.*)?$", re.M)
_FATAL = re.compile(r"^LLVM ERROR: (.*)", re.MULTILINE)
_VERIFIER = re.compile(
    r"^(?:# (?P<banner>(?:After|Before) .*)"
    r"|(?P<listing># Machine code for function (?s:.*?)^# End machine code.*)"
    r"|\*\*\* Bad machine code: (?P<message>.*) \*\*\*\n(?P<fields>(?:.+\n|\n(?=- ))*))",
    re.MULTILINE,
)
_RUNNING = re.compile(
    r"^\d+\.\tRunning pass ['\"](.*?)['\"] on (?:function ['\"]@?\"?(.*?)\"?['\"]$|module)", re.M
)
_ASSERTION = re.compile(r"Assertion [`'(].*failed|Assertion failed.*|.*\nUNREACHABLE executed")
_SANITIZER = re.compile(r"ERROR: (\w+Sanitizer): ([\w-]+)|WARNING: (\w+Sanitizer): ([\w-]+)")
_UNDEFINED_BEHAVIOUR = re.compile(r"^\S+ (runtime error: .*)", re.MULTILINE)
_NO_MEMORY = re.compile(r"^LLVM ERROR: out of memory|std::bad_alloc|Sanitizer: out.of.memory", re.M)
_STACK_DUMP = re.compile(r"^Stack dump\b", re.MULTILINE)
_FRAME = re.compile(
    r"^ *#?\d+ .*?0x[0-9a-f]+ (?:in )?(?:\(anonymous namespace\)::)?([\w:~]+)[(<]", re.MULTILINE
)
_DYING = re.compile(r"llvm::sys::|SignalHandler|report_?[fF]atal|llvm_unreachable|__\w+san")
_NAMED_FUNCTION = re.compile(
    r"\(in function: (.*)\)$|(?:in|machine) function '(.*?)'|^function '(.*?)'"
    r"|^in function (\S+) |^(.*) has explicit property"
)
_GIVING_UP = ("unable to ", "cannot select", "instruction is not legal", "VReg has no regclass")
_QUOTED_INSTRUCTION = re.compile(
    r"(?:cannot select|unable to \w+ instruction|instruction is not legal"
    r"|VReg has no regclass after selection): (.*?)(?: \(in function: .*)?$"
)


def read_complaints(finished: Finished) -> tuple[Complaint, ...]:
    """Why llc failed: at least one complaint if it did, and none if it did not."""
    if finished.ok:
        return ()
    if finished.timed_out:
        return (_where_running(ComplaintKind.TIMEOUT, "llc did not finish in time", finished),)
    if finished.out_of_memory or _NO_MEMORY.search(finished.stderr):
        return (_where_running(ComplaintKind.MEMORY, "llc ran out of memory", finished),)
    for reader in (_verifier_errors, _usage_errors, _errors, _fatal_errors):
        if complaints := tuple(reader(finished.stderr)):
            return complaints
    return (_crash(finished),)


def complaint_from_message(message: str, pass_name: str | None = None) -> Complaint:
    """A fatal error, or one of GlobalISel's remarks, with the function and instruction in it."""
    quoted = _QUOTED_INSTRUCTION.search(message)
    return Complaint(
        ComplaintKind.FATAL,
        message,
        function=_function_in(message),
        # The translator quotes LLVM IR, not a machine instruction.
        instruction=quoted[1] if quoted and "unable to translate" not in message else None,
        pass_name=pass_name,
    )


def _verifier_errors(stderr: str) -> Iterator[Complaint]:
    banner, listing = None, ""
    for match in _VERIFIER.finditer(stderr):
        banner, listing = match["banner"] or banner, match["listing"] or listing
        if match["message"] is None:
            continue
        pairs = re.findall(r"^- ([^:\n]+): *(.*)", match["fields"], re.MULTILINE)
        fields = dict(pairs)
        block = re.match(r"%bb\.(\d+)", fields.get("basic block", ""))
        operand = next((key for key in fields if key.startswith("operand ")), None)
        placing = ("function", "basic block", "instruction", operand)
        yield Complaint(
            ComplaintKind.VERIFIER,
            match["message"],
            function=fields.get("function"),
            block=int(block[1]) if block else None,
            instruction=re.sub(r"^\d+B\t", "", fields.get("instruction", "")) or None,
            operand=int(operand.split()[1]) if operand else None,
            pass_name=banner and banner.removeprefix("After "),
            details=tuple(f"{key}: {value}" for key, value in pairs if key not in placing),
            listing=listing,
        )


def _usage_errors(stderr: str) -> Iterator[Complaint]:
    for match in _USAGE.finditer(stderr):
        yield Complaint(ComplaintKind.USAGE, match[1])


def _errors(stderr: str) -> Iterator[Complaint]:
    """Lines with "error:": the parser's, the code generator's, and llc's about its options."""
    for match in _ERROR.finditer(stderr):
        text = f"{match['at']}: {match['text']}" if match["at"] else match["text"]
        place = _PLACE.search(text)
        if text.endswith("error: "):
            continue  # after an error in a MIR file's IR, llc adds an empty one
        if place and place[1] != "0" and "<inline asm>" not in text:
            message = place[3] or "llc cannot read this, and does not say why"
            yield Complaint(ComplaintKind.PARSE, message, int(place[1]), max(int(place[2]), 1))
        elif "<stdin>" in text:
            message = text.partition("<stdin>")[2].lstrip(":' ")
            yield Complaint(ComplaintKind.PARSE, message, function=_function_in(message))
        elif match["tool"] and not place:
            yield Complaint(ComplaintKind.USAGE, text)
        else:
            yield complaint_from_message(place[3] if place else text)


def _fatal_errors(stderr: str) -> Iterator[Complaint]:
    pass_name, function = _running(stderr)
    for match in _FATAL.finditer(stderr):
        complaint = complaint_from_message(match[1], pass_name)
        yield replace(complaint, function=complaint.function or function)


def _crash(finished: Finished) -> Complaint:
    cause = _cause_of_death(finished)
    if cause is None:
        last_line = finished.stderr.strip().rpartition("\n")[2]
        return Complaint(ComplaintKind.FATAL, last_line or f"exit status {finished.status}")
    frames = (name for name in _FRAME.findall(finished.stderr) if not _DYING.search(name))
    return replace(_where_running(ComplaintKind.CRASH, cause, finished), frame=next(frames, None))


def _cause_of_death(finished: Finished) -> str | None:
    """Why llc died. The words are the same under a sanitizer and behind a wrapper script."""
    stderr = finished.stderr
    if assertion := _ASSERTION.search(stderr):
        return assertion[0].replace("\n", ": ")
    if report := _SANITIZER.search(stderr):
        sanitizer, fault = filter(None, report.groups())
        is_signal = f"SIG{fault}" in signal.Signals.__members__
        return f"llc died of SIG{fault}" if is_signal else f"{sanitizer}: {fault}"
    # A shell exits with 128 and the signal's number, or else it has at least named the signal.
    has_dump = _STACK_DUMP.search(stderr)
    last_line = stderr.strip().rpartition("\n")[2]
    for each in signal.Signals:
        named = has_dump and (signal.strsignal(each) or each.name) in last_line
        if finished.status in (-each, 128 + each) or named:
            return f"llc died of {each.name}"
    if undefined := _UNDEFINED_BEHAVIOUR.search(stderr):
        return undefined[1]
    return "llc crashed" if has_dump or finished.status < 0 else None


def _where_running(kind: ComplaintKind, message: str, finished: Finished) -> Complaint:
    pass_name, function = _running(finished.stderr)
    return Complaint(kind, message, function=function, pass_name=pass_name)


def _running(stderr: str) -> tuple[str | None, str | None]:
    """The innermost pass and its function, from the stack dump."""
    running = _RUNNING.findall(stderr)
    return (running[-1][0], running[-1][1] or None) if running else (None, None)


def _function_in(message: str) -> str | None:
    named = _NAMED_FUNCTION.search(message)
    return named[named.lastindex or 0] if named else None
