"""Writing GlobalISel's generic instructions."""

import re
from collections.abc import Callable
from functools import cache, lru_cache

from mirtool.analysis import DataLayout
from mirtool.fuzz import target_code
from mirtool.fuzz.draft import Draft
from mirtool.fuzz.repertoire import Repertoire
from mirtool.fuzz.stages import Stage
from mirtool.syntax.keywords import FLOAT_PREDICATES, INTEGER_PREDICATES
from mirtool.target import Intrinsic, Opcode, OpcodeFlag
from mirtool.verifier.rules.intrinsics import INTRINSIC_OPCODES

_FORMS = {
    "G_CONSTANT": "{scalar} = {integer}",
    "G_VSCALE": "{scalar} = {factor}",
    "G_STEP_VECTOR": "{scalable} = {factor}",
    "G_FCONSTANT": "{s64} = double {float}",
    "G_FRAME_INDEX": "{frame} = {stack}",
    "G_GLOBAL_VALUE": "{pointer} = {variable}",
    "G_CONSTANT_POOL": "{pointer} = {constant}",
    "G_BLOCK_ADDR": "{pointer} = {block}",
    "G_PTRAUTH_GLOBAL_VALUE": "{pointer} = {pointer}, 0, {s64}, 1",
    "G_([SZ]|ANY|FP)EXT": "{wide} = {value}",
    "G_(FP)?TRUNC.*": "{value} = {wide}",
    "G_(ASSERT_[SZ]EXT|SEXT_INREG)": "{value} = {value}, 8",
    "G_ASSERT_ALIGN": "{pointer} = {pointer}, 8",
    "G_BITCAST": "{double} = {pair}",
    "G_INTTOPTR": "{pointer} = {scalar}",
    "G_PTRTOINT": "{scalar} = {pointer}",
    "G_ADDRSPACE_CAST": "{far} = {pointer}",
    "G_PTR_ADD|G_PTRMASK": "{pointer} = {pointer}, {offset}",
    "G_ICMP": "{flags} = intpred({intpred}), {value}, {value}",
    "G_FCMP": "{flags} = floatpred({floatpred}), {value}, {value}",
    "G_SELECT": "{value} = {flags}, {value}, {value}",
    "G_IS_FPCLASS": "{flags} = {value}, 3",
    "G_[SU](ADD|SUB|MUL)O": "{value}, {flags} = {value}, {value}",
    "G_[SU](ADD|SUB)E": "{value}, {flags} = {value}, {value}, {flags}",
    "G_[SU]BFX": "{scalar} = {scalar}, {scalar}, {scalar}",
    "G_LL?ROUND": "{scalar} = {scalar}",
    "G_EXTRACT": "{scalar} = {double}, 8",
    "G_INSERT": "{double} = {double}, {scalar}, 8",
    "G_MERGE_VALUES": "{double} = {scalar}, {scalar}",
    "G_UNMERGE_VALUES": "{scalar}, {scalar} = {pair}",
    "G_BUILD_VECTOR": "{pair} = {scalar}, {scalar}",
    "G_BUILD_VECTOR_TRUNC": "{pair} = {double}, {double}",
    "G_CONCAT_VECTORS": "{quad} = {pair}, {pair}",
    "G_EXTRACT_SUBVECTOR": "{pair} = {pair}, 0",
    "G_INSERT_SUBVECTOR": "{quad} = {quad}, {pair}, 2",
    "G_EXTRACT_VECTOR_ELT": "{scalar} = {quad}, {lane}",
    "G_INSERT_VECTOR_ELT": "{quad} = {quad}, {scalar}, {lane}",
    "G_SHUFFLE_VECTOR": "{quad} = {pair}, {pair}, shufflemask(3, undef, 0, 1)",
    "G_SPLAT_VECTOR": "{scalable} = {scalar}",
    "G_VECREDUCE_SEQ_.*": "{scalar} = {scalar}, {quad}",
    "G_VECREDUCE_.*": "{scalar} = {quad}",
    "G_LOAD": "{value} = {pointer} :: {load}",
    "G_([SZ]|FP)EXTLOAD": "{wide} = {pointer} :: {load}",
    "G_STORE": "{value}, {pointer} :: {store}",
    "G_FPTRUNCSTORE": "{wide}, {pointer} :: {store}",
    "G_INDEXED_.*LOAD": "{value}, {pointer} = {pointer}, {offset}, 1 :: {load}",
    "G_INDEXED_STORE": "{pointer} = {value}, {pointer}, {offset}, 0 :: {store}",
    "G_ATOMICRMW_.*": "{value} = {pointer}, {value} :: {update}",
    "G_ATOMIC_CMPXCHG": "{value} = {pointer}, {value}, {value} :: {update}",
    "G_ATOMIC_CMPXCHG_.*": "{value}, {flags} = {pointer}, {value}, {value} :: {update}",
    "G_MEM(CPY|MOVE)": "{pointer}, {pointer}, {offset}, 0 :: (store (s8)), (load (s8))",
    "G_MEMCPY_INLINE": "{pointer}, {pointer}, {offset} :: (store (s8)), (load (s8))",
    "G_MEMSET": "{pointer}, {s8}, {offset}, 1 :: (store (s8))",
    "G_MEMSET_INLINE": "{pointer}, {s8}, {offset} :: (store (s8))",
    "G_BZERO": "{pointer}, {offset}, 0 :: (store (s8))",
    "G_PREFETCH": "{pointer}, 0, 3, 1",
    "G_DYN_STACKALLOC": "{frame} = {offset}, 16",
    "G_STACKSAVE": "{frame} = ",
    "G_STACKRESTORE|G_VASTART": "{frame}",
    "G_VAARG": "{value} = {pointer}, 8",
}
"""The operands of the opcodes that ask for more than their description says. A word in braces is
a register of one of `_Filler`'s types, or one of its other operands."""

_LEGAL = re.compile("G_(ADD|SUB|AND|OR|XOR|SHL|CONSTANT|LOAD|STORE|PTR_ADD|FRAME_INDEX|FREEZE)")
"""The tables do not say what is legal. These are, for a word, on every target with `Habits`."""

_MADE_ELSEWHERE = ("G_PHI", "G_JUMP_TABLE")
_FLAGS = {"G_ADD": "nsw ", "G_SHL": "nuw ", "G_SDIV": "exact ", "G_FADD": "nnan ninf nsz "}
_WEIGHT = 3
"""Of an opcode, over one with two results of one type. llc cannot read its own print of those, and
each would cost a campaign another call."""
_layout = cache(DataLayout)


def kind_of(draft: Draft, low_level_type: str, bank: str | None = None) -> str:
    """What follows the colon of a generic register at the draft's stage."""
    if draft.stage is not Stage.REGBANK_SELECTED:
        return f"_({low_level_type})"
    return f"{bank or draft.habits.bank}({low_level_type})"


class _Filler:
    """Draws the types of one instruction, and fills in the braces of its form."""

    def __init__(self, draft: Draft) -> None:
        self.draft = draft
        self.register: Callable[[str], str] = draft.use
        dice, subtarget = draft.dice, draft.subtarget
        self.is_legal = draft.stage in (Stage.LEGALIZED, Stage.REGBANK_SELECTED)
        self.bits = bits = draft.habits.word if self.is_legal else dice.pick((32, 64, 16, 32))
        lanes = 0 if self.is_legal else dice.pick((0, 0, 0, 2, 4))
        shape = f"<{lanes} x s{{}}>" if lanes else "s{}"
        self.types = {
            "value": shape.format(bits),
            "wide": shape.format(2 * bits),
            "flags": shape.format(1),
            "scalar": f"s{bits}",
            "double": f"s{2 * bits}",
            "pair": f"<2 x s{bits}>",
            "quad": f"<4 x s{bits}>",
            "scalable": f"<vscale x 2 x s{bits}>",
            "pointer": "p0",
            "far": "p1",
            "frame": f"p{draft.repertoire.stack_space}",
            "offset": f"s{_layout(subtarget.data_layout).index_size(0)}",
            "lane": f"s{subtarget.vector_index_size}",
            "s8": "s8",
            "s64": "s64",
        }

    def __getitem__(self, word: str) -> str:
        if word in self.types:
            return self.register(kind_of(self.draft, self.types[word]))
        dice, around = self.draft.dice, self.draft.surroundings
        match word:
            case "integer":
                return f"i{self.bits} {dice.pick((0, 1, -1, 42, -(2 ** (self.bits - 1))))}"
            case "factor":
                return f"i{self.bits} {dice.between(1, 9)}"
            case "float":
                return dice.pick(("1.0", "-0.0", "2.5e+10", "0x7FF8000000000000"))
            case "intpred" | "floatpred":
                return dice.pick(INTEGER_PREDICATES if word == "intpred" else FLOAT_PREDICATES)
            case "load" | "store":
                ordering = "" if self.is_legal else dice.pick(("", "", "", "monotonic", "seq_cst"))
                return around.memory(word, self.types["value"], ordering)
            case "update":
                return around.memory("load store", self.types["value"], "acq_rel")
        things = {"stack": around.stack_object, "variable": around.variable}
        return {**things, "constant": around.constant, "block": around.block_address}[word]()


def _described_form(opcode: Opcode) -> str:
    operands = ["0" if each.type_index is None else "{value}" for each in opcode.operands]
    results, sources = operands[: opcode.num_defs], operands[opcode.num_defs :]
    return f"{', '.join(results)} = {', '.join(sources)}"


@lru_cache(maxsize=32)
def _forms(repertoire: Repertoire, only_legal: bool) -> list[tuple[str, str, str]]:
    """Each opcode that can stand in the middle of a block, with its results and its sources."""
    forms = []
    for name, opcode in repertoire.tables.generic_opcodes.items():
        is_ordinary = (
            opcode.flags & OpcodeFlag.PRE_ISEL and not opcode.flags & OpcodeFlag.TERMINATOR
        )
        if not is_ordinary or name in (*_MADE_ELSEWHERE, *INTRINSIC_OPCODES.values()):
            continue
        if not only_legal or _LEGAL.fullmatch(name):
            form = next((form for names, form in _FORMS.items() if re.fullmatch(names, name)), None)
            results, _, sources = (form or _described_form(opcode)).rpartition(" = ")
            types = [each.type_index for each in opcode.operands[: opcode.num_defs]]
            forms += [(name, results, sources)] * (1 if len(set(types)) < len(types) else _WEIGHT)
    return forms


def _emit_instruction(draft: Draft) -> None:
    filler = _Filler(draft)
    name, results, sources = draft.dice.pick(_forms(draft.repertoire, filler.is_legal))
    flags = _FLAGS[name] if name in _FLAGS and draft.dice.one_in(2) else ""
    text = f"{flags}{name} {sources.format_map(filler)}".rstrip()
    filler.register = draft.define
    draft.emit(f"{results.format_map(filler)} = {text}" if results else text)


@lru_cache(maxsize=32)
def _intrinsics(repertoire: Repertoire) -> list[list[Intrinsic]]:
    """The intrinsics by their opcode, so that the rare opcodes get their turn."""
    groups: dict[str, list[Intrinsic]] = {}
    for intrinsic in repertoire.tables.intrinsics.values():
        groups.setdefault(_opcode_for(intrinsic), []).append(intrinsic)
    return list(groups.values())


def _opcode_for(intrinsic: Intrinsic) -> str:
    has_effects = intrinsic.reads_memory or intrinsic.writes_memory
    return INTRINSIC_OPCODES[intrinsic.is_convergent, has_effects]


def _emit_intrinsic(draft: Draft) -> None:
    """The verifier does not hold an intrinsic to its signature, and the tables have none."""
    intrinsic = draft.dice.pick(draft.dice.pick(_intrinsics(draft.repertoire)))
    text = f"{_opcode_for(intrinsic)} intrinsic(@{intrinsic.name}), {draft.use('_(s32)')}"
    draft.emit(f"{draft.define('_(s32)')} = {text}")


_LEGAL_STEPS = (*[_emit_instruction] * 24, target_code.emit_call)
_STEPS = {
    Stage.GENERIC: (*_LEGAL_STEPS, _emit_intrinsic),
    Stage.LEGALIZED: _LEGAL_STEPS,
    Stage.REGBANK_SELECTED: _LEGAL_STEPS,
    Stage.FAILED_ISEL: (*_LEGAL_STEPS, *[target_code.emit_instruction] * 12),
}


def emit_step(draft: Draft) -> None:
    """Add an instruction, or a few that belong together, to a function of generic code."""
    draft.dice.pick(_STEPS[draft.stage])(draft)
