"""From an llc command as people write it to one that can be given any candidate."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from mirtool.diagnostics import MirtoolError
from mirtool.lit.run_lines import Command, first_llc_command
from mirtool.model import Module
from mirtool.selection import TargetOptions, select_target

_INPUT_AND_OUTPUT = ("o", "x")


def read_command(words: Sequence[str], module: Module, path: str) -> Command:
    """The command that `words` spell, or else the first llc of the module's RUN lines.

    It has no input and no output, and its program is empty unless the words name one.
    """
    if words:
        named = not words[0].startswith("-")
        return Command(words[0] if named else "", tuple(_options(words[named:], path)))
    written = first_llc_command(module.source.text if module.source else module.comments)
    if written is None:
        raise MirtoolError(
            f"{path} has no RUN line that calls llc; give --test SCRIPT, or an llc command after --"
        )
    return Command("", tuple(_options(written.arguments, "%s")))


def _options(words: Sequence[str], path: str) -> Iterator[str]:
    rest = iter(words)
    for word in rest:
        name, has_value, _ = word.lstrip("-").partition("=")
        if word.startswith("-") and name in _INPUT_AND_OUTPUT:
            if not has_value:
                next(rest, None)
        elif word not in (path, "-", "%s") and (word[:1] == "-" or not word.endswith(".mir")):
            yield word


def with_target(
    command: Command, module: Module, options: TargetOptions
) -> tuple[tuple[str, ...], TargetOptions]:
    """llc's flags and the verifier's options, made to agree on the target.

    A command that names the target is run as it is. Any other gets the file's.
    """
    given = command.target_options()
    options = replace(
        options,
        mtriple=given.get("mtriple", options.mtriple),
        march=given.get("march", options.march),
        mcpu=given.get("mcpu", options.mcpu),
        mattr=given.get("mattr", options.mattr),
    )
    if "mtriple" in given or "march" in given:
        return command.arguments, options
    flags = select_target(module, options).llc_flags
    missing = (flag for flag in flags if flag[1:].partition("=")[0] not in given)
    return (*missing, *command.arguments), options
