"""Turning an llc command, as a user pastes it, into one that can be run on any candidate."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from mirtool.diagnostics import MirtoolError
from mirtool.lit import LlcRun, Role, read_flags, read_script
from mirtool.llvm import trusted
from mirtool.model import Module
from mirtool.selection import TargetOptions, select_target


class LlcCommand(NamedTuple):
    """A call of llc without its input and output."""

    program: str | None
    run: LlcRun
    flags: tuple[str, ...]


def read_command(words: Sequence[str], module: Module, path: str) -> LlcCommand:
    """The command that `words` spell, or else the first llc of the module's RUN lines."""
    program = words[0] if words and not words[0].startswith("-") else None
    if words:
        arguments = (word for word in words[bool(program) :] if word != path)
        run: LlcRun | None = LlcRun(flags=read_flags(arguments)[0])
    else:
        run = read_script(module.lit_text).first_run
    if run is None:
        raise MirtoolError(
            f"{path} has no RUN line that calls llc; give --test SCRIPT, or an llc command after --"
        )
    flags = run.arguments(*set(Role) - {Role.FILES})
    return LlcCommand(program, run, trusted(flags) if words else flags)


def with_target(
    command: LlcCommand, module: Module, options: TargetOptions
) -> tuple[tuple[str, ...], TargetOptions]:
    """llc's flags and the verifier's options, made to agree on the target.

    A command that names the target is run as it is. Any other also gets the file's target, and
    the flags of its RUN line that bear on the result.
    """
    given: dict[str, Any] = command.run.target_options
    options = replace(options, **given)
    if "mtriple" in given or "march" in given:
        return command.flags, options
    own = read_flags(select_target(module, options).llc_flags)[0]
    missing = (str(flag) for flag in own if not command.run.flag(flag.name))
    return (*missing, *command.flags), options
