"""What a generated body refers to: globals and blocks of the IR, and entries of the header."""

import json

from mirtool.fuzz.dice import Dice
from mirtool.model.names import escape, quote

_PLAIN_NAMES = ("x", "a.b", "null", "_-", "bb.0", "stack", "a$b", "yes")
_AWKWARD_NAMES = ("a, b", "two words", "é", "it's", 'say "so"', "a: #b", "back\\slash", "1st")
_CONSTANTS = ("i32 {}", "double {}.5", "<2 x i64> <i64 {}, i64 -1>", '[2 x i8] c"\'{:.1}"')
"""Each holds its id, since llc merges equal constants."""


def _ir_name(name: str) -> str:
    return quote(escape(name))


def _yaml(text: str) -> str:
    """JSON's strings are YAML's too."""
    return json.dumps(text, ensure_ascii=False)


class Symbols:
    """Makes each symbol when it is asked for, and gives its spelling as an operand.

    Global names hold the function's `number`, so that many functions can share a file.
    """

    def __init__(self, dice: Dice, number: int, stack_space: int) -> None:
        self.dice = dice
        self.number = number
        self._stack_space = stack_space
        self._made = 0
        self.name = f"f{number}" + (f".{self._word(2)}" if dice.one_in(4) else "")
        self.makes_calls = False
        self._globals: list[str] = []
        self._allocas: list[str] = []
        self._ir_blocks: list[str] = []
        self._stack: list[str] = []
        self._fixed_stack: list[str] = []
        self._constants: list[str] = []
        self._jump_tables: list[list[int]] = []

    def _word(self, odds: int) -> str:
        """A new name, which needs quotes one time in `odds`."""
        self._made += 1
        words = _AWKWARD_NAMES if self.dice.one_in(odds) else _PLAIN_NAMES
        return f"{self.dice.pick(words)}{self._made}"

    def _entry(self, entries: list[str]) -> int:
        """The id of one of the entries, or that of the next one."""
        return self.dice.below(len(entries) + 1)

    def variable(self) -> str:
        name = f"@{_ir_name(f'{self._word(3)}.{self.number}')}"
        self._globals.append(f"{name} = global [4 x i64] zeroinitializer")
        return name

    def external(self) -> str:
        return f"&{_ir_name(self._word(3))}"

    def callee(self) -> str:
        self.makes_calls = True
        if self.dice.one_in(3):
            return self.external()
        name = f"@{_ir_name(f'{self._word(3)}.{self.number}')}"
        self._globals.append(f"declare void {name}()")
        return name

    def stack_object(self) -> str:
        dice = self.dice
        is_fixed = dice.one_in(5)
        entries = self._fixed_stack if is_fixed else self._stack
        number = self._entry(entries)
        if number == len(entries):
            size = dice.pick((8, 1, 4, 16, 400))
            keys = f"id: {number}, size: {size}, alignment: {dice.pick((8, 1, 4, 16))}"
            if is_fixed:
                keys += f", offset: {16 * number}, isImmutable: {dice.pick(('false', 'true'))}"
            elif dice.one_in(3):
                keys += ", type: spill-slot"
            elif dice.one_in(2):
                keys += f", name: {_yaml(self._alloca(size))}"
            entries.append(keys)
        return f"%{'fixed-' * is_fixed}stack.{number}"

    def _alloca(self, size: int) -> str:
        name = self._word(150)
        space = f", addrspace({self._stack_space})" if self._stack_space else ""
        self._allocas.append(f"%{_ir_name(name)} = alloca [{size} x i8]{space}")
        return name

    def constant(self) -> str:
        number = self._entry(self._constants)
        if number == len(self._constants):
            value = _yaml(self.dice.pick(_CONSTANTS).format(str(number)))
            self._constants.append(f"id: {number}, value: {value}, alignment: 8")
        return f"%const.{number}"

    def jump_table(self, blocks: list[int]) -> str:
        self._jump_tables.append(blocks)
        return f"%jump-table.{len(self._jump_tables) - 1}"

    def block_address(self) -> str:
        block = _ir_name(self._word(3))
        self._ir_blocks.append(block)
        return f"blockaddress(@{_ir_name(self.name)}, %ir-block.{block})"

    def label(self, number: int) -> str:
        """The label of a block, which may name a block of the IR."""
        attributes = [f"align {self.dice.pick((4, 16))}"] if self.dice.one_in(8) else []
        label = f"bb.{number}"
        if self.dice.one_in(3):
            name = self._word(250)
            self._ir_blocks.append(_ir_name(name))
            if name.startswith(_PLAIN_NAMES):
                label += f".{name}"
            else:
                attributes.append(f"%ir-block.{_ir_name(name)}")
        return f"{label} ({', '.join(attributes)})" if attributes else label

    def memory(self, verb: str, accessed: str, ordering: str = "") -> str:
        """A memory operand. `verb` is `load`, `store` or both."""
        dice = self.dice
        flags = dice.pick(("", "", "", "volatile ", "non-temporal ", "dereferenceable "))
        scope = 'syncscope("singlethread") ' if ordering and dice.one_in(3) else ""
        text = f"{flags}{verb} {scope}{ordering}{' ' * bool(ordering)}({accessed})"
        places = (None, lambda: "%ir.p", self.variable, self.stack_object, lambda: "constant-pool")
        if place := dice.pick(places):
            word = {"load": "from", "store": "into"}.get(verb, "on")
            text += f" {word} {place()}{dice.pick(('', '', ' + 16'))}"
        return f"({text}{dice.pick(('', '', ', align 1', ', align 16'))})"

    def ir(self) -> list[str]:
        return [
            *self._globals,
            f"define void @{_ir_name(self.name)}(ptr %p) {{",
            *(f"  {alloca}" for alloca in self._allocas),
            "  ret void",
            *(line for block in self._ir_blocks for line in (f"{block}:", "  unreachable")),
            "}",
        ]

    def header(self) -> list[str]:
        lines = [f"name: {self.name if self.name.isalnum() else _yaml(self.name)}"]
        if self.makes_calls:
            lines += "frameInfo:", "  adjustsStack: true", "  hasCalls: true"
        tables = {
            "fixedStack": self._fixed_stack,
            "stack": self._stack,
            "constants": self._constants,
        }
        for key, entries in tables.items():
            if entries:
                lines += f"{key}:", *(f"  - {{ {entry} }}" for entry in entries)
        if self._jump_tables:
            lines += "jumpTable:", "  kind: block-address", "  entries:"
            for number, blocks in enumerate(self._jump_tables):
                names = ", ".join(f"'%bb.{block}'" for block in blocks)
                lines.append(f"    - {{ id: {number}, blocks: [ {names} ] }}")
        return lines
