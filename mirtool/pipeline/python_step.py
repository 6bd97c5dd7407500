"""Running a Python pass on the functions of a module."""

import traceback
from collections import defaultdict
from pathlib import Path

from mirtool.model import Function, Instruction, Intrinsic, Module
from mirtool.pipeline.contracts import properties_of
from mirtool.pipeline.python_passes import GiveUp, PassContext, PythonPass
from mirtool.pipeline.results import Fallback, FunctionResult, Outcome
from mirtool.pipeline.source import Input
from mirtool.syntax import format_function, format_instruction, parse
from mirtool.workers import TimeLimitExceeded, time_limit

_PACKAGE = Path(__file__).parent.parent


def apply_pass(
    python_pass: PythonPass, function: Function, context: PassContext, timeout: float
) -> FunctionResult | Fallback:
    """Edit `function` in place. Whatever the pass does wrong is the result, and is not raised."""
    if function.failed_isel:
        return FunctionResult(Outcome.SKIPPED)
    if not function.blocks:
        return FunctionResult(Outcome.UNCHANGED)
    properties, text = properties_of(function), format_function(function)
    try:
        with time_limit(timeout):
            python_pass.apply(function, context)
        changed = format_function(function) != text
    except GiveUp as stop:
        function.failed_isel = True
        at = stop.instruction
        instruction, line = (format_instruction(at), at.line) if at else (None, 0)
        return Fallback(function.name, python_pass.name, stop.reason, instruction, line)
    except TimeLimitExceeded as stop:
        return FunctionResult(Outcome.TIMEOUT, f"{_place(stop)}the pass ran for {timeout:g} s")
    except (Exception, SystemExit) as error:
        return FunctionResult(Outcome.ERROR, f"{_place(error)}{type(error).__name__}: {error}")
    if breach := python_pass.contract.breach(properties, properties_of(function)):
        return FunctionResult(Outcome.BROKEN, breach)
    return FunctionResult(Outcome.CHANGED if changed else Outcome.UNCHANGED)


def read_with_input_lines(printed: str, source: Input) -> Module:
    """Parse llc's output. Intrinsic calls get their lines in the input, and all else gets 0.

    Only those calls can be matched with the input, by their names and their order.
    """
    module, _ = parse(printed)
    for function in module.functions:
        calls: defaultdict[str, list[Instruction]] = defaultdict(list)
        for instruction in function.instructions():
            instruction.line = 0
            for operand in instruction.operands:
                if isinstance(operand, Intrinsic):
                    calls[operand.name].append(instruction)
        for intrinsic, instructions in calls.items():
            lines = source.lines_that_call(function.name, intrinsic)
            if len(lines) == len(instructions):
                for instruction, line in zip(instructions, lines, strict=True):
                    instruction.line = line
    return module


def _place(error: BaseException) -> str:
    """The innermost line of the user's file in a traceback, as the start of a message."""
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [each for each in frames if not Path(each.filename).is_relative_to(_PACKAGE)]
    own_file = [each for each in theirs if each.filename == theirs[0].filename]
    return f"{own_file[-1].filename}:{own_file[-1].lineno}: " if own_file else ""
