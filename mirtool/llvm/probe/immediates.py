"""The legal values of a target's immediate operand types, found by trying them on its verifier."""

from collections.abc import Iterable, Iterator

from mirtool.llvm.probe.learner import Learner
from mirtool.llvm.probe.program import Probe
from mirtool.target import Opcode, OperandKind
from mirtool.target.choice import Choice


def probe_immediates(
    probe: Probe, arches: Iterable[str], opcodes: Iterable[Opcode]
) -> Choice[dict[int, list[range]]]:
    """By architecture, the ranges of each operand type that has limits."""
    types = {
        operand.raw_type
        for opcode in opcodes
        for operand in opcode.operands
        if operand.kind is OperandKind.TARGET and operand.register_class is None
    }
    arches = sorted(set(arches))
    found = [
        {
            raw_type: ranges
            for raw_type in sorted(types)
            if (answer := probe.immediates(arch, raw_type))
            and (ranges := accepted_ranges(answer["accepted"], answer["trials"]))
        }
        for arch in arches
    ]
    choice = Learner([f"arch={arch}"] for arch in arches).learn(map(found.index, found))
    return Choice([found[position] for position in choice.values], choice.tests)


def accepted_ranges(accepted: list[int], trials: list[int]) -> list[range]:
    """Ranges that hold the `accepted` trials and no others; none if the trials show no limit."""
    if accepted and accepted[0] < -(1 << 33):
        # The check may look at the low 32 bits alone. Then it means the small values.
        accepted = [value for value in accepted if abs(value) < (1 << 32) - 64]
        if any(abs(value) >= 1 << 30 for value in accepted):
            return []
    return [] if not accepted or accepted[-1] >= 1 << 33 else list(_ranges(accepted, trials))


def _ranges(accepted: list[int], trials: list[int]) -> Iterator[range]:
    """Extend each range by its step until a trial value disagrees with it."""
    allowed = set(accepted)
    following = {value: position + 1 for position, value in enumerate(trials)}
    position = 0
    while position < len(accepted):
        first = last = accepted[position]
        step = accepted[position + 1] - first if position + 1 < len(accepted) else 1
        for value in trials[following[first] :]:
            if ((value - first) % step == 0) != (value in allowed):
                break
            if value in allowed:
                last = value
                position += 1
        position += 1
        yield range(first, last + 1, step if last > first else 1)
