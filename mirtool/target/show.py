"""The tables as text, for `mirtool target list` and `mirtool target show`."""

import textwrap
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from itertools import chain

from mirtool.diagnostics import MirtoolError, did_you_mean
from mirtool.target.features import with_implied
from mirtool.target.records import Opcode, OperandInfo, OperandKind, Pass
from mirtool.target.subtarget import Subtarget
from mirtool.target.tables import Tables

_Fields = Iterable[tuple[str, object]]
_LABEL_WIDTH = 18
_MOST_NAMES = 64

_NAMES: Mapping[str, Callable[[Subtarget], Collection[str]]] = {
    "opcodes": lambda subtarget: subtarget.opcodes,
    "registers": lambda subtarget: subtarget.registers,
    "classes": lambda subtarget: subtarget.classes,
    "banks": lambda subtarget: subtarget.banks,
    "subregs": lambda subtarget: subtarget.subreg_indices,
    "masks": lambda subtarget: subtarget.target.register_masks,
    "features": lambda subtarget: subtarget.target.features,
    "cpus": lambda subtarget: subtarget.target.cpus,
    "flags": lambda subtarget: [*subtarget.target.direct_flags, *subtarget.target.bitmask_flags],
    "branches": lambda subtarget: subtarget.target.branches,
    "reserved": lambda subtarget: _in_order(subtarget, subtarget.reserved),
    "maybe-reserved": lambda subtarget: _in_order(subtarget, subtarget.maybe_reserved),
}
LISTS = (*_NAMES, "intrinsics", "passes")
"""The kinds of name that `list_names` can list."""


def list_targets(tables: Tables) -> str:
    """A line for each target, with its size and its architectures."""
    lines = [f"{f'LLVM {tables.llvm_version}':<14}opcodes  registers  architectures"]
    for target in map(tables.target, tables.target_names):
        arches = " ".join(sorted(set(target.architectures.values())))
        lines.append(
            f"{target.name:<14}{len(target.opcodes):>7}{len(target.registers):>11}  {arches}"
        )
    return "\n".join(lines) + "\n"


def list_names(tables: Tables, subtarget: Subtarget | None, kind: str) -> str:
    """The names in one of `LISTS`, a line each. Without a subtarget, the opcodes are generic."""
    names: Iterable[str]
    if kind == "intrinsics":
        names = tables.intrinsics
    elif kind == "passes":
        names = tables.passes
    elif subtarget:
        names = _NAMES[kind](subtarget)
    elif kind == "opcodes":
        names = tables.generic_opcodes
    else:
        raise MirtoolError(f"listing {kind} needs a target; give --mtriple or --march")
    return "".join(f"{name}\n" for name in names)


def show_subtarget(subtarget: Subtarget) -> str:
    """Describe what depends on the triple, the CPU and the features."""
    call_frame = filter(None, (subtarget.call_frame_setup, subtarget.call_frame_destroy))
    fields: _Fields = (
        ("triple", subtarget.triple.text),
        ("cpu", subtarget.cpu),
        ("features", " ".join(sorted(subtarget.features))),
        ("data layout", subtarget.data_layout),
        ("pointer size", subtarget.pointer_size),
        ("wave size", subtarget.wave_size),
        ("call frame", list(call_frame)),
        ("stack pointer", subtarget.stack_pointer),
        ("stack align", subtarget.stack_alignment),
        ("stack ids", sorted(subtarget.stack_ids)),
        ("callee-saved", subtarget.callee_saved),
        ("reserved", _in_order(subtarget, subtarget.reserved)),
        ("may be reserved", _in_order(subtarget, subtarget.maybe_reserved - subtarget.reserved)),
    )
    target = subtarget.target
    return _block(f"{target.name} (LLVM {target.tables.llvm_version})", fields)


def show_name(tables: Tables, subtarget: Subtarget | None, spelling: str) -> str:
    """Describe everything of this name in the subtarget or, without one, in every target."""
    name = spelling.lstrip("$%@")
    if intrinsic := tables.find_intrinsic(name):
        traits = ("reads_memory", "writes_memory", "is_convergent", "is_overloaded")
        fields = ((trait.removeprefix("is_"), getattr(intrinsic, trait)) for trait in traits)
        return _block(f"intrinsic {intrinsic.name}", fields)
    if subtarget is None and name in tables.generic_opcodes:
        return _block(f"opcode {name}", _opcode_fields(tables.generic_opcodes[name], None))

    everywhere = (tables.target(target).subtarget() for target in tables.target_names)
    blocks = [_show_pass(tables.passes[name])] if name in tables.passes else []
    candidates: list[Iterable[str]] = [tables.intrinsics if "." in name else tables.passes]
    for each in [subtarget] if subtarget else everywhere:
        for kind in _DESCRIBERS:
            names = _NAMES[kind](each)
            candidates.append(names)
            # TableGen spells registers and classes in capitals; MIR does not.
            if found := next((n for n in (name, name.lower()) if n in names), None):
                blocks.append(show_entry(each, kind, found))
    if not blocks:
        where = subtarget.target.name if subtarget else "any target"
        # Comparing a name with each of 150,000 takes seconds; few typos are in the first letter.
        alike = (other for other in chain(*candidates) if other[0].lower() == name[:1].lower())
        raise MirtoolError(
            f"nothing is named '{spelling}' in {where} of LLVM {tables.llvm_version}"
            + did_you_mean(name, alike)
        )
    return "\n".join(blocks)


def show_entry(subtarget: Subtarget, kind: str, name: str) -> str:
    """Describe the entry of this name in one of `LISTS`; empty if there is none."""
    if kind not in _DESCRIBERS or name not in _NAMES[kind](subtarget):
        return ""
    noun, describe = _DESCRIBERS[kind]
    return _block(f"{noun} {name} ({subtarget.target.name})", describe(subtarget, name))


def _show_pass(each: Pass) -> str:
    fields: _Fields = (
        ("title", each.title),
        ("analysis", each.is_analysis),
        ("-run-pass", each.can_run),
        *((verb, getattr(each, verb)) for verb in ("requires", "sets", "clears")),
    )
    return _block(f"pass {each.name}", fields)


def _opcode_fields(opcode: Opcode, subtarget: Subtarget | None) -> _Fields:
    for index, operand in enumerate(opcode.operands):
        role = "def" if index < opcode.num_defs else "use"
        yield f"operand {index}", ", ".join((role, *_operand_traits(operand, subtarget)))
    yield "implicit defs", opcode.implicit_defs
    yield "implicit uses", opcode.implicit_uses
    yield "flags", opcode.flag_names
    yield "target flags", f"{opcode.ts_flags:#x}" if opcode.ts_flags else None
    yield "bytes", opcode.size or None


def _operand_traits(operand: OperandInfo, subtarget: Subtarget | None) -> Iterator[str]:
    ranges = subtarget.immediate_ranges(operand) if subtarget else None
    if operand.name:
        yield f"${operand.name}"
    if operand.register_class:
        yield operand.register_class
    elif operand.kind is OperandKind.GENERIC:
        yield f"type {operand.type_index}"
    elif ranges:
        yield "immediate " + " or ".join(map(_spell_range, ranges))
    elif operand.kind is OperandKind.TARGET:
        yield f"target operand type {operand.raw_type}"
    else:
        yield operand.kind.name.lower().replace("_", " ").replace("unknown", "any")
    if operand.tied_to is not None:
        yield f"tied to {operand.tied_to}"
    for trait in ("is_early_clobber", "is_predicate", "is_optional_def", "is_branch_target"):
        if getattr(operand, trait):
            yield trait.removeprefix("is_").replace("_", "-")


def _spell_range(values: range) -> str:
    if len(values) == 1:
        return str(values[0])
    return f"{values[0]}..{values[-1]}" + (f" in steps of {values.step}" if values.step > 1 else "")


def _opcode(subtarget: Subtarget, name: str) -> _Fields:
    yield from _opcode_fields(subtarget.opcodes[name], subtarget)
    if branch := subtarget.target.branches.get(name):
        kind = "conditional" if branch.is_conditional else "unconditional"
        yield "branch", f"{kind}, to operand {branch.place}"
        yield "opposite", branch.opposite if branch.opposite != name else None


def _register(subtarget: Subtarget, name: str) -> _Fields:
    register = subtarget.registers[name]
    kinds = [kind for kind in subtarget.function_kinds if name in subtarget.reserved_in(kind)]
    some = f"in some functions: {', '.join(kinds)}" if kinds else "no"
    yield "bits", subtarget.register_size(name)
    yield "reserved", "always" if name in subtarget.reserved else some
    yield "constant", register.is_constant
    yield "callee-saved", name in subtarget.callee_saved
    yield "DWARF number", subtarget.dwarf_number(name)
    yield "subregisters", [f"{index}={part}" for index, part in register.subreg_by_index.items()]
    yield "superregisters", _in_order(subtarget, register.superregs)
    yield "classes", register.classes


def _class(subtarget: Subtarget, name: str) -> _Fields:
    rc = subtarget.classes[name]
    yield "bits", rc.size
    yield "allocatable", rc.is_allocatable
    yield "types", ", ".join(rc.types)
    yield "members", rc.members
    yield "subregs", [index for index, sub in rc.subclass_with_subreg.items() if sub == name]
    yield "subclasses", [other.name for other in subtarget.subclasses(rc)]
    yield "superclasses", [other.name for other in subtarget.superclasses(rc)]
    yield "banks", [bank.name for bank in subtarget.banks.values() if name in bank.classes]


def _bank(subtarget: Subtarget, name: str) -> _Fields:
    bank = subtarget.banks[name]
    return ("most bits", bank.max_size), ("classes", sorted(bank.classes))


def _subreg_index(subtarget: Subtarget, name: str) -> _Fields:
    index = subtarget.subreg_indices[name]
    return ("bits", index.size), ("offset", index.offset), ("lanes", f"{index.lane_mask:#x}")


def _mask(subtarget: Subtarget, name: str) -> _Fields:
    yield "preserves", _in_order(subtarget, subtarget.target.register_masks[name].preserved)


def _feature(subtarget: Subtarget, name: str) -> _Fields:
    table = subtarget.target.features
    yield "description", table[name].description
    yield "enabled", subtarget.has(name)
    yield "implies", sorted(with_implied([name], table) - {name})


def _cpu(subtarget: Subtarget, name: str) -> _Fields:
    target = subtarget.target
    yield "features", " ".join(sorted(with_implied(target.cpus[name].features, target.features)))


_DESCRIBERS: Mapping[str, tuple[str, Callable[[Subtarget, str], _Fields]]] = {
    "opcodes": ("opcode", _opcode),
    "registers": ("register", _register),
    "classes": ("class", _class),
    "banks": ("bank", _bank),
    "subregs": ("subregister index", _subreg_index),
    "masks": ("register mask", _mask),
    "features": ("feature", _feature),
    "cpus": ("CPU", _cpu),
}


def _in_order(subtarget: Subtarget, registers: Collection[str]) -> list[str]:
    return [name for name in subtarget.registers if name in registers]


def _block(title: str, fields: _Fields) -> str:
    """A title, and a wrapped paragraph for each field that has a value."""
    lines = [title]
    for label, value in fields:
        lines += textwrap.wrap(
            _spell(value),
            width=100,
            initial_indent=f"  {label.replace('_', ' ')}".ljust(_LABEL_WIDTH),
            subsequent_indent=" " * _LABEL_WIDTH,
            break_long_words=False,
            break_on_hyphens=False,
        )
    return "\n".join(lines) + "\n"


def _spell(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list | tuple):
        rest = f" and {len(value) - _MOST_NAMES} more" if len(value) > _MOST_NAMES else ""
        return " ".join(value[:_MOST_NAMES]) + rest
    return "" if value is None else str(value)
