"""What a pass may assume from the IR and from llc's options, beyond the instructions."""

import re
from functools import cached_property

from mirtool.interpreter.domain.terms import TRUE, Term, any_of
from mirtool.model import Function
from mirtool.selection import Selection

_BOUND = re.compile(r"\bi(\d{1,6}) (-?\d{1,100}|true|false)\b")
_ALIGNMENT = re.compile(r",\s*align (\d{1,10})\b")
_UNSAFE_MATH = re.compile(r"(enable-)?(unsafe|no-nans|no-infs|no-signed-zeros|approx-func)-fp-math")


class IRFacts:
    """The facts about one function that lie outside its body."""

    def __init__(self, function: Function, selection: Selection) -> None:
        self._function = function
        self._selection = selection
        self._ir = selection.ir
        self.own_ir = selection.ir
        """The IR whose metadata the function refers to. llc renumbers it whenever it prints."""

    def alignment(self, name: str | int) -> int:
        """The alignment that a global variable states."""
        entity = self._ir.globals.get(name)
        stated = entity and not entity.is_function and _ALIGNMENT.search(self._ir.code_of(entity))
        return int(stated[1]) if stated else 1

    def is_in_range(self, metadata: int, value: Term) -> Term:
        """Whether a value lies in one of the intervals of a `!range` node that has its width."""
        entity = self.own_ir.metadata.get(metadata)
        found = _BOUND.findall(self.own_ir.code_of(entity)) if entity else []
        if not found or any(int(width) != value.width for width, _ in found):
            return TRUE
        bounds = [int({"true": "1", "false": "0"}.get(text, text)) for _, text in found]
        intervals = zip(bounds[::2], bounds[1::2], strict=False)
        return any_of((value - low).below(high - low) for low, high in intervals)

    @cached_property
    def unsafe_math(self) -> str | None:
        """The option, attribute or mode under which arithmetic need not be that of IEEE 754."""
        run, info = self._selection.run, self._function.machine_function_info
        settings = {flag.name: flag.value or "true" for flag in (run.flags if run else ())}
        for name, value in {**settings, **self._selection.attributes(self._function)}.items():
            flushes = name.startswith("denormal") and set(value.split(",")) != {"ieee"}
            is_unsafe = _UNSAFE_MATH.fullmatch(name) and value in ("true", "1")
            if flushes or is_unsafe or (name, value) == ("fp-contract", "fast"):
                return f"{name}={value}"
        mode = info.mode.model_dump() if info and info.mode else {}
        flushes = any(name.endswith("denormals") and value is False for name, value in mode.items())
        return "a mode without subnormal numbers" if flushes else None
