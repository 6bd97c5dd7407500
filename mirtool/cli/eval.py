"""Run a generic function on given inputs, and show what it does.

An input is NAME=VALUE, where the name is a register (x0 or $x0), the address of a global (@table),
or memory[ADDRESS] with bytes in hexadecimal for a value. An input that is left out is zero. In the
results, ? is a digit with undefined bits. The status is 1 if the behaviour is undefined or the
function does not end.

examples:
  mirtool eval add.mir w0=5 w1=-3
  mirtool eval sum.mir --steps x0=0x1000 'memory[0x1000]=01000000'
  mirtool prove a.mir b.mir --format json > proof.json; mirtool eval b.mir --replay proof.json
"""

import argparse
import json
import re
import sys
from collections.abc import Iterator

from mirtool.cli import options
from mirtool.cli.output import write_output
from mirtool.diagnostics import MirtoolError
from mirtool.files import read_text
from mirtool.model import Function, Module
from mirtool.selection import select_target
from mirtool.semantics import Effect, Evaluation, evaluate
from mirtool.semantics.evaluation import DEFAULT_FUEL
from mirtool.semantics.modules import first_error
from mirtool.semantics.samples import application_name
from mirtool.semantics.showing import show_inputs
from mirtool.syntax import format_instruction, load

_MEMORY = re.compile(r"((?:event\d+\.)?memory\d*)\[(\w+)\]")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", metavar="FILE", help="a file, or - for standard input")
    parser.add_argument("inputs", nargs="*", metavar="NAME=VALUE", help="an input")
    parser.add_argument("-f", "--function", metavar="NAME", help="needed if the file has several")
    parser.add_argument("--steps", action="store_true", help="show the results of each instruction")
    parser.add_argument(
        "--replay", metavar="JSON", help="take the inputs from what 'prove --format json' wrote"
    )
    parser.add_argument(
        "--fuel",
        type=options.positive,
        default=DEFAULT_FUEL,
        metavar="N",
        help="stop after this many instructions (default: %(default)s)",
    )
    options.add_target_options(parser)
    # Inputs may then stand before, between and after the options.
    parser.parse_args = parser.parse_intermixed_args  # type: ignore[method-assign]


def run(args: argparse.Namespace) -> int:
    module = load(args.path)
    examples = _counterexamples(args.replay) if args.replay else {}
    function = _function(module, args.function or next(iter(examples), None))
    if args.replay and function.name not in examples:
        raise MirtoolError(f"{args.replay}: there is no counterexample for '{function.name}'")
    typed = dict(pair for text in args.inputs for pair in _inputs(text))
    selection = select_target(module, options.target_options(args))
    if error := first_error(module, function, selection):
        raise MirtoolError(f"{args.path}:{error}")
    inputs = {**examples.get(function.name, {}), **typed}
    evaluation = evaluate(function, selection, inputs, fuel=args.fuel)
    notes = [
        f"'{label}' has no meaning yet, so its results are unknown" for label in evaluation.opaque
    ]
    if evaluation.unread and not args.replay:
        notes.append(f"the function does not read {', '.join(evaluation.unread)}")
    sys.stderr.writelines(f"mirtool: note: {note}\n" for note in notes)
    write_output("".join(f"{line}\n" for line in _report(evaluation, args.steps)))
    return int(bool(evaluation.undefined) or not evaluation.is_complete)


def _function(module: Module, name: str | None) -> Function:
    if name is not None:
        return module.function(name)
    if len(module.functions) != 1:
        raise MirtoolError(f"the file has {len(module.functions)} functions; name one with -f")
    return module.functions[0]


def _counterexamples(path: str) -> dict[str, dict[str, int]]:
    try:
        return {
            each["name"]: {name: int(value, 0) for name, value in example["inputs"].items()}
            for each in json.loads(read_text(path).encode())["functions"]
            if (example := each["counterexample"])
        }
    except (ValueError, KeyError, TypeError, AttributeError):
        raise MirtoolError(
            f"{path}: this is not what 'mirtool prove --format json' writes"
        ) from None


def _inputs(text: str) -> list[tuple[str, int]]:
    name, _, value = text.rpartition("=")
    try:
        if memory := _MEMORY.fullmatch(name):
            data = enumerate(bytes.fromhex(value), int(memory[2], 0))
            return [(application_name(memory[1], [address]), byte) for address, byte in data]
        number = int(value, 0)
    except ValueError:
        name = ""
    if not name:
        raise MirtoolError(f"'{text}' is not an input such as x0=5 or 'memory[0x1000]=2a00'")
    return [(re.sub(r"^(event\d+\.)?(?!result)(?=\w+$)", r"\1$", name), number)]


def _report(evaluation: Evaluation, with_steps: bool) -> Iterator[str]:
    yield f"input: {', '.join(show_inputs(evaluation.inputs)) or 'none'}"
    yield from map(_effect, evaluation.steps if with_steps else evaluation.events)
    if evaluation.undefined:
        instruction, reason = evaluation.undefined
        yield f"undefined behaviour at line {instruction.line}, {instruction.opcode}: {reason}"
    elif not evaluation.is_complete:
        yield f"stopped after {len(evaluation.steps)} instructions; --fuel allows more"
    else:
        yield from (f"memory[{address:#x}] = {data}" for address, data in evaluation.stores.items())
        yield from (f"{name} = {value}" for name, value in evaluation.registers.items())


def _effect(effect: Effect) -> str:
    values = ", ".join(f"{name} = {value}" for name, value in effect.values.items())
    text = f"{effect.instruction.line:>5} | {format_instruction(effect.instruction)}"
    return f"{text:<60} ; {values}" if values else text
