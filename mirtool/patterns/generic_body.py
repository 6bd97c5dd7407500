"""The generic instructions that the source of a rule stands for."""

import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain

from mirtool.backends.ranges import as_signed
from mirtool.model import LowLevelType
from mirtool.patterns.classes import bank_of, classes_holding, result_class
from mirtool.patterns.immediates import accepts, is_plain
from mirtool.patterns.rules import SelectionRule
from mirtool.patterns.trees import SPLATS, Tree
from mirtool.tablegen.catalog import scalar_kind
from mirtool.target import RegisterClass, Subtarget

_CONSTANTS = (3, 1, 0, -3, -1, *(n << s for s in range(1, 33) for n in (3, 1, -3)))
"""The constants to try first. 3 leads, since patterns for one special value seldom match it."""
_FLOAT_ONES = {
    "f16": "half 0xH3C00",
    "bf16": "bfloat 0xR3F80",
    "f32": "float 1.0",
    "f64": "double 1.0",
}
_ORDERINGS = ("monotonic", "acquire", "release", "acq_rel", "seq_cst")
_REFUSED_ORDERINGS = {"load": ("release", "acq_rel"), "store": ("acquire", "acq_rel")}


class NoFixtureError(Exception):
    """The source cannot be written as generic MIR."""


class GenericBody:
    """Writes a function body that a rule's source matches.

    Its inputs are copied from physical registers, and its results to them, so that none is dead.
    """

    def __init__(self, rule: SelectionRule, subtarget: Subtarget, is_typed: bool) -> None:
        """With `is_typed`, scalars are `i32` and `f32` in place of `s32`."""
        self._is_typed = is_typed
        self._rule = rule
        self._subtarget = subtarget
        self._catalog = rule.system.catalog
        self._inputs: list[str] = []
        self._lines: list[str] = []
        made = (tree.word for tree in rule.result.walk() if tree.word in self._catalog.instructions)
        read = (register for name in made for register in subtarget.opcodes[name].implicit_uses)
        self._live_in = [name for name in dict.fromkeys(read) if name not in subtarget.reserved]
        self._named: dict[str, str] = {}
        self._registers = 0
        self._has_branch = False
        self.is_guessed = False
        """Whether only C++ can tell if its operands are what the pattern asks for."""

    def text(self) -> str:
        """The text of the function's blocks."""
        source = self._rule.source
        is_used = not any(check.uses == 0 for check in source.checks)
        rc = result_class(self._rule, self._rule.result, self._subtarget)
        for result, type in zip(self._node(source, rc), source.types, strict=True):
            if is_used:
                self._lines.append(self._use(result, type, self._class(type, rc)))
        live = [f"liveins: {', '.join(f'${r}' for r in self._live_in)}"] if self._live_in else []
        body = "".join(f"  {line}\n" for line in (*live, *self._inputs, *self._lines))
        return f"bb.0:\n{body}{'bb.1:' * self._has_branch}".rstrip()

    def _use(self, result: str, type: str, rc: RegisterClass) -> str:
        """An instruction that keeps a result alive. It is a copy if the sizes allow one."""
        if self._catalog.types[type].size != rc.size and "FAKE_USE" in self._subtarget.opcodes:
            return f"FAKE_USE {result}"
        return f"${self._physical(rc, [])} = COPY {result}"

    def _node(self, tree: Tree, rc: RegisterClass | None, pointer: int | None = None) -> list[str]:
        """Add an instruction and those that feed it; give its results."""
        opcode, operator = self._rule.opcode(tree), self._catalog.operators.get(tree.word)
        space = next((c.address_spaces[0] for c in tree.checks if c.address_spaces), 0)
        pointers = dict.fromkeys(operator.pointers if operator else (), space)
        if pointer is not None and 0 not in pointers:
            pointers[0] = pointer
            if opcode == "G_ADD":
                opcode, pointers[1] = "G_PTR_ADD", pointer
        if opcode == "G_CONSTANT":
            operands = [f"i{self._catalog.types[tree.types[0]].bits} {self._number(tree)}"]
        elif opcode == "G_FCONSTANT" and tree.types[0] in _FLOAT_ONES:
            operands = [_FLOAT_ONES[tree.types[0]]]
        else:
            operands = self._operands(tree, pointers)
        self.is_guessed |= any(c.code and not is_plain(c.code) for c in tree.checks)
        defined = [
            self._define(type, self._class(type, rc), pointers.get(number))
            for number, type in enumerate(tree.types)
        ]
        left = f"{', '.join(defined)} = " if defined else ""
        self._lines.append(
            f"{left}{opcode} {', '.join(operands)}{self._memory(tree, opcode, space)}"
        )
        return [text.partition(":")[0] for text in defined]

    def _operands(self, tree: Tree, pointers: dict[int, int]) -> list[str]:
        operator, children, first = self._catalog.operators[tree.word], tree.children, []
        if operator.intrinsic:
            first = [f"intrinsic(@{operator.intrinsic})"]
        elif (opcode := self._rule.opcode(tree)) in ("G_ICMP", "G_FCMP"):
            if not (condition := self._rule.comparison(tree)):
                raise NoFixtureError(f"MIR has no comparison {children[-1].head}")
            first = [f"{'intpred' if opcode == 'G_ICMP' else 'floatpred'}({condition})"]
            children = children[:-1]
        return first + [
            self._operand(child, pointers.get(number), number in operator.immediates)
            for number, child in enumerate(children, operator.results)
        ]

    def _operand(self, tree: Tree, pointer: int | None, is_immediate: bool) -> str:
        if tree.name not in self._named or not tree.name:
            self._named[tree.name] = self._new_operand(tree, pointer, is_immediate)
        return self._named[tree.name]

    def _new_operand(self, tree: Tree, pointer: int | None, is_immediate: bool) -> str:
        if tree.head == "bb":
            self._has_branch = True
            return "%bb.1"
        if tree.head in self._catalog.types and not tree.name:
            return str(self._catalog.types[tree.word].bits)
        if tree.head == "timm" or is_immediate:
            return str(self._number(tree))
        if not tree.types:
            raise NoFixtureError(f"its operand {tree.head} has no value")
        if tree.head in SPLATS:
            return self._splat(tree)
        if self._rule.opcode(tree):
            return self._node(tree, None, pointer)[0]
        self.is_guessed |= bool(tree.checks) or tree.head in self._catalog.complex_patterns
        rc = self._class(tree.types[0], self._named_class([tree.word]) or self._operand_class(tree))
        defined = self._define(tree.types[0], rc, pointer)
        name, type = defined.partition(":")[0], self._catalog.types[tree.types[0]]
        # Some targets select copies only of words, which would hide how the pattern fares.
        if pointer is None and (type.lanes or type.bits not in (32, 64)):
            self._inputs.append(
                f"{name}:{rc.name}({self._low_level(tree.types[0])}) = IMPLICIT_DEF"
            )
        else:
            self._live_in.append(self._physical(rc, self._live_in))
            self._inputs.append(f"{defined} = COPY ${self._live_in[-1]}")
        return name

    def _operand_class(self, leaf: Tree) -> RegisterClass | None:
        """The register class of the instruction operand that the leaf becomes."""
        uses = (tree for tree in self._rule.result.walk() if leaf.name and tree.name == leaf.name)
        return self._named_class(kind for use in uses for kind in use.casts)

    def _named_class(self, kinds: Iterable[str]) -> RegisterClass | None:
        record = next(filter(None, map(self._rule.system.class_of, kinds)), "")
        return self._subtarget.classes.get(record.lower())

    def _splat(self, tree: Tree) -> str:
        type = self._catalog.types[tree.types[0]]
        (lane,) = self._node(Tree(SPLATS[tree.word], types=(f"i{type.bits}",)), None)
        if type.lanes == 1 and not type.scalable:
            return lane
        defined = self._define(tree.types[0], self._class(tree.types[0], None), None)
        built = "G_SPLAT_VECTOR" if type.scalable else "G_BUILD_VECTOR"
        lanes = ", ".join([lane] * (1 if type.scalable else type.lanes))
        self._lines.append(f"{defined} = {built} {lanes}")
        return defined.partition(":")[0]

    def _number(self, tree: Tree) -> int:
        """A constant that the checks accept: a usual one, or one near a number in their code."""
        bits = self._catalog.types[tree.types[0]].bits or 64
        if isinstance(tree.head, int):
            return as_signed(tree.head, bits)
        codes = [check.code for check in tree.checks if check.code]
        self.is_guessed |= not all(map(is_plain, codes))
        written = re.findall(r"\b(?:0x[0-9a-fA-F]+|[1-9]\d*)", " ".join(codes))
        near = (
            sign * int(text, 0) + by for text in written for sign in (1, -1) for by in (0, 1, -1)
        )
        for value in (as_signed(value, bits) for value in chain(_CONSTANTS, near)):
            if all(accepts(code, value, bits) is not False for code in codes):
                return value
        raise NoFixtureError("no constant was found that its predicate accepts")

    def _memory(self, tree: Tree, opcode: str, space: int) -> str:
        if opcode.startswith("G_ATOMIC"):
            access = "load store"
        elif opcode in ("G_LOAD", "G_SEXTLOAD", "G_ZEXTLOAD", "G_STORE"):
            access = "store" if opcode == "G_STORE" else "load"
        else:
            return ""
        words = [access]
        if self._catalog.operators[tree.word].atomic is not False:
            allowed = [o for o in _ORDERINGS if o not in _REFUSED_ORDERINGS.get(access, ())]
            for check in tree.checks:
                allowed = [o for o in allowed if o in (check.orderings or allowed)]
            words += allowed[:1] + ["monotonic"] * (opcode == "G_ATOMIC_CMPXCHG")
        words.append(f"({self._memory_type(tree)})")
        alignment = max((check.alignment for check in tree.checks), default=0)
        extras = f", align {alignment}" * bool(alignment) + f", addrspace {space}" * bool(space)
        return f" :: ({' '.join(words)}{extras})"

    def _memory_type(self, tree: Tree) -> LowLevelType:
        type = self._low_level((tree.types or tree.children[0].types)[0])
        if any(check.extension not in ("", "none") for check in tree.checks):
            type = replace(self._low_level("i8"), lanes=type.lanes, scalable=type.scalable)
        for check in tree.checks:
            if check.memory_type:
                type = self._low_level(check.memory_type)
            if check.memory_element:
                element = self._low_level(check.memory_element)
                type = replace(element, lanes=type.lanes, scalable=type.scalable)
        return type

    def _define(self, type: str, rc: RegisterClass, pointer: int | None) -> str:
        """Spell the def of a new register. It gets the class's bank, or else the class."""
        home = bank_of(self._subtarget, rc.name) or rc
        self._registers += 1
        spelling = self._low_level(type) if pointer is None else f"p{pointer}"
        return f"%{self._registers - 1}:{home.name}({spelling})"

    def _low_level(self, type: str) -> LowLevelType:
        described = self._catalog.types[type]
        low_level = described.low_level
        if low_level is None:
            raise NoFixtureError(f"generic MIR has no type for {type}")
        return (
            replace(low_level, kind=scalar_kind(type, described)) if self._is_typed else low_level
        )

    def _class(self, type: str, declared: RegisterClass | None) -> RegisterClass:
        """A class for a type. If none holds it, as with a lane's type, that of pointers serves."""
        for name in (type, f"i{self._subtarget.pointer_size}"):
            holding = classes_holding(self._rule, name, self._subtarget)
            holding = [rc for rc in holding if rc.is_allocatable]
            banked = (rc for rc in holding if bank_of(self._subtarget, rc.name))
            if rc := declared or next(chain(banked, holding), None):
                return rc
        raise NoFixtureError(f"no register class holds {type}")

    def _physical(self, rc: RegisterClass, taken: list[str]) -> str:
        """The register of the class with the lowest encoding that is neither reserved nor taken."""
        registers, reserved = self._subtarget.registers, self._subtarget.maybe_reserved

        def unfitness(name: str) -> tuple[bool, bool, int]:
            is_taken = any(registers[name].units & registers[other].units for other in taken)
            return name in reserved, is_taken, registers[name].encoding

        return min(rc.members, key=unfitness)
