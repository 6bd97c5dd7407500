"""A whole target from its `.td` files alone. What only its C++ knows gets a plain default."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from mirtool.diagnostics import MirtoolError, did_you_mean
from mirtool.llvm.probe.learner import Learner
from mirtool.tablegen.catalog import Catalog
from mirtool.tablegen.features import DEFAULT_MODE, read_cpus, read_features
from mirtool.tablegen.instructions import InstructionInfo
from mirtool.tablegen.records import Records
from mirtool.tablegen.registers import RegisterInfo
from mirtool.tablegen.tblgen import TableGen
from mirtool.target import Opcode, OpcodeFlag, RegisterClass, Target, Triple
from mirtool.target.choice import Choice
from mirtool.target.conditions import Condition
from mirtool.target.description import TargetDescription
from mirtool.target.features import with_implied

T = TypeVar("T")


def describe_target(
    name: str,
    tblgen: TableGen,
    records: Records,
    catalog: Catalog,
    generic: Mapping[str, Opcode],
    triple: str,
    reserved: Collection[str],
    pointer_size: int | None,
) -> TargetDescription:
    """Describe a target. `generic` holds the opcodes that all targets share."""
    info = RegisterInfo(tblgen, records)
    instructions = InstructionInfo(records, catalog.patterns, generic)
    registers = list(info.registers())
    features, cpus = read_features(records), read_cpus(records)
    modes, tests = [DEFAULT_MODE, *catalog.modes], _mode_tests(list(catalog.modes.values()))

    def by_mode(make: Callable[[str], Iterable[T]]) -> Choice[Sequence[T]]:
        return Choice([list(make(mode)) for mode in modes], tests)

    names = [register.name for register in registers]
    for register in set(reserved).difference(names):
        raise MirtoolError(f"{name} has no register '{register}'{did_you_mean(register, names)}")
    never_free = [
        register.name
        for register in registers
        if register.is_constant or not {register.name, *register.subregs}.isdisjoint(reserved)
    ]
    unallocatable = [register.name for register in registers if not register.is_allocatable]
    classes, opcodes = by_mode(info.classes), by_mode(instructions.opcodes)
    default = next((cpu.features for cpu in cpus if cpu.name == "generic"), ())
    default_features = with_implied(default, {feature.name: feature for feature in features})
    variants = zip(classes.values, opcodes.values, strict=True)
    word = Choice([pointer_size or _word_size(*variant) for variant in variants], tests)
    arch = triple.partition("-")[0]
    return TargetDescription(
        name=name,
        default_triple=triple,
        architectures={arch: arch},
        marches={arch: arch},
        opcodes=opcodes,
        registers=registers,
        classes=classes,
        subreg_indices=by_mode(info.subreg_indices),
        banks=Choice([list(info.banks(variant)) for variant in classes.values], tests),
        register_masks=list(info.masks()),
        features=features,
        cpus=cpus,
        default_features=Choice([tuple(sorted(default_features))]),
        settings={
            "hw_mode": Choice(range(len(modes)), tests),
            "pointer_size": word,
            "vector_index_size": word,
            "data_layout": Choice([f"e-p:{bits}:{bits}" for bits in word.values], tests),
        },
        # A register that cannot be allocated may well be reserved, but only C++ can say.
        function_kinds=("plain", "tracks-all"),
        reserved=[
            (never_free, Choice([True])),
            (unallocatable, Choice([True, False], [("function=plain", ~0, ~1)])),
        ],
        dwarf_numbers=Choice([info.dwarf_numbers()]),
    )


def with_triples_of(known: Target, description: TargetDescription) -> TargetDescription:
    """Give a changed copy of a known target that one's triples, features and operand flags."""
    triples = [Triple.parse(spelling, known.architectures) for spelling in known.architectures]
    samples = [triple for triple in triples if triple]
    features = {feature.name for feature in description.features}
    defaults = (tuple(sorted(known.subtarget(t.text).features & features)) for t in samples)
    arches = set(known.architectures.values())
    return replace(
        description,
        default_triple=known.default_triple,
        architectures=known.architectures,
        marches={march: arch for march, arch in known.tables.marches.items() if arch in arches},
        default_features=Learner(triple.facts for triple in samples).learn(defaults),
        flags={"direct": known.direct_flags, "bitmask": known.bitmask_flags}
        | {"memory": known.memory_flags, "index": known.target_indices, "vreg": known.vreg_flags},
    )


def _word_size(classes: Sequence[RegisterClass], opcodes: Sequence[Opcode]) -> int:
    """Guess the size of a pointer: that of the scalar registers which loads and stores read most.

    Their values come in all sizes, but their addresses in one. If the target has no loads or
    stores, all instructions count.
    """
    sizes = {rc.name: rc.size for rc in classes if rc.types[0].startswith("s")}
    accesses = [op for op in opcodes if op.flags & (OpcodeFlag.MAY_LOAD | OpcodeFlag.MAY_STORE)]
    for group in (accesses, opcodes):
        inputs = (operand.register_class for op in group for operand in op.operands[op.num_defs :])
        if counts := Counter(sizes[name] for name in inputs if name in sizes):
            return counts.most_common(1)[0][0]
    return 64


def _mode_tests(modes: Sequence[Condition]) -> list[tuple[str, int, int]]:
    """The tests of a `Choice` that gives the first mode that is on, counted from 1; else 0."""
    tests = [("", 0, 0)]

    def branch(condition: Condition, yes: int, no: int) -> int:
        if condition.kind == "has":
            tests.append((f"has={condition.feature}", yes, no))
            return len(tests) - 1
        if condition.kind == "not":
            return branch(condition.parts[0], no, yes)
        is_all = condition.kind == "all"
        step = yes if is_all else no
        for part in reversed(condition.parts):
            step = branch(part, step, no) if is_all else branch(part, yes, step)
        return step

    first = ~0
    for number, mode in reversed(list(enumerate(modes, 1))):
        first = branch(mode, ~number, first)
    tests[0] = ("", first, first)  # A choice starts at its first test.
    return tests
