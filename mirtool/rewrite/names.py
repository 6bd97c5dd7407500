"""Renaming opcodes, register classes, registers and passes.

Each function takes all its names at once, so that two of them can change places.
"""

import re
from collections.abc import Iterable, Iterator, Mapping

from mirtool.lit import LitWord
from mirtool.lit.file_checks import Piece
from mirtool.rewrite.lit_file import LitFile
from mirtool.rewrite.masks import PART, open_words, word_regex

Names = Mapping[str, str]
"""Each old name, with its new one."""

_BEFORE_NAME = rf"(?<![-\w.%$@&!{PART}])"
_AFTER_NAME = rf"(?![-\w$]|\.\w|{PART})"
_NAMES_A_FUNCTION = re.compile(r"(?:\bname:|\bfunction:?|<mcsymbol|\bFunction)[\s'\x00-\x03]*$")
_CLASS_IN_ASSEMBLY = r"(\breg(?:use|def|def-ec):)(\w+)"
_YAML_COMMENT = re.compile(r"(?<=\s)#.*")
_PRINT_FLAGS = ("print-before", "print-after")


def rename_opcodes(test: LitFile, names: Names) -> None:
    """Rename opcodes. FileCheck variables, such as `[[ADD:%[0-9]+]]`, keep their names."""
    _rename_words(test, names, _BEFORE_NAME, test.code)
    _rename_in_checks(test, names)
    _warn_of_partial_names(test, names)
    words = re.compile(rf"(?<![\w.$@%]){_either(names)}\b(?!:)")
    for check in test.assembly_checks:
        if found := words.search(check.pattern):
            message = f"this line checks assembly, so its '{found[0]}' was left alone"
            test.warn("check-not-followed", check.line, message, check.pattern_column)


def rename_classes(test: LitFile, names: Names) -> None:
    """Rename classes and banks. The case of a name matters only in inline assembly."""
    lowered = {old.lower(): new.lower() for old, new in names.items()}
    _rename_in_inline_asm(test, names)
    _rename_words(test, lowered, r"(?<!reguse:)(?<!regdef:)(?<!-ec:)(?<=:)", test.code)
    _rename_in_header(test, lowered, r"""\bclass\s*:\s*['"]?""")
    _rename_in_checks(test, lowered)


def rename_registers(test: LitFile, names: Names) -> None:
    """Rename physical registers. A name may be given with its `$` or without."""
    spelt = {
        f"${old.lstrip('$')}".lower(): f"${new.lstrip('$')}".lower() for old, new in names.items()
    }
    _rename_words(test, spelt, _BEFORE_NAME, test.code)
    _rename_in_header(test, spelt, _BEFORE_NAME)
    _rename_in_checks(test, spelt)
    _warn_of_partial_names(test, spelt)


def rename_passes(test: LitFile, names: Names, new_manager_names: Names) -> None:
    """Rename passes in RUN lines: by `new_manager_names` in `-passes`, and by `names` elsewhere."""
    renamed = {}
    for flag_name, word in passes_named(test):
        new = (new_manager_names if flag_name == "passes" else names).get(word.text)
        if new is not None and word.place:
            renamed[word.place] = word.text, new
        elif new is not None and word.start:
            message = f"the pass '{word.text}' is not written in one piece, so it was left alone"
            test.give_up(word.start[0], message, word.start[1])
    for (line, column), (old, new) in sorted(renamed.items(), reverse=True):
        test.splice(line, column - 1, column - 1 + len(old), new)


def passes_named(test: LitFile) -> Iterator[tuple[str, LitWord]]:
    """Each pass that the RUN lines name, after a flag's name that tells its pass manager."""
    for run in test.script.llc_runs:
        yield from ((flag.name, word) for flag, word in run.named_passes())
        for flag in run.flags:
            if flag.name in _PRINT_FLAGS:
                manager = "passes" if run.flag("passes") else flag.name
                yield from ((manager, word) for word in flag.value_word.split(","))


def _either(names: Iterable[str]) -> str:
    return f"(?:{'|'.join(map(re.escape, names))})"


def _rename_words(test: LitFile, names: Names, before: str, numbers: Iterable[int]) -> None:
    anywhere = re.compile(_either(names))
    word = re.compile(rf"{before}{anywhere.pattern}{_AFTER_NAME}")
    for number in numbers:
        if anywhere.search(test.edits[number]):
            mask = test.mask(number)
            for found in reversed(list(word.finditer(mask))):
                if not _NAMES_A_FUNCTION.search(mask, max(found.start() - 40, 0), found.start()):
                    test.splice(number, *found.span(), names[found[0]])


def _rename_in_header(test: LitFile, names: Names, before: str) -> None:
    word = re.compile(rf"{before}({_either(names)}){_AFTER_NAME}")
    for number in test.header:
        line = _YAML_COMMENT.sub("", test.edits[number])
        if not re.match(r"\s*name\s*:", line):
            for found in reversed(list(word.finditer(line))):
                test.splice(number, *found.span(1), names[found[1]])


def _rename_in_checks(test: LitFile, names: Names) -> None:
    """Rename what is spelt out, even in `{{A|B}}`, and report where a pattern hides a name."""
    _rename_words(test, names, _BEFORE_NAME, test.checks)
    for number, check in test.checks.items():
        start = test.start_of(number)
        pattern = test.edits[number][start:]
        if not check.is_literal and ("{{" in pattern or "[[" in pattern):
            for word in reversed(list(open_words(pattern))):
                _rename_in_open_word(test, number, word, names)
    words = re.compile(rf"(?<![\w.$@%]){_either(names)}(?![-\w])")
    for directive in test.script.directives:
        if found := words.search(directive.value.text):
            line, column = directive.value[found.start() :].start or (directive.line, 1)
            if _is_pattern_option(directive.value.text, found.start()):
                message = f"this command has '{found[0]}' in an argument, which was left alone"
                test.warn("check-not-followed", line, message, column)


def _is_pattern_option(command: str, offset: int) -> bool:
    """Whether an offset lies in the arguments of a tool that matches or edits MIR."""
    last = re.split(r" \| |&&", command[:offset])[-1]
    return re.search(r"-implicit-check-not|\s-D|\b(?:sed|e?grep)\b", last) is not None


def _rename_in_open_word(test: LitFile, number: int, word: list[Piece], names: Names) -> None:
    regex = word_regex(word)
    matched = [old for old in names if regex and regex.fullmatch(old)]
    if regex is None or all(regex.fullmatch(names[old]) for old in matched):
        return
    renamed = [_with_new_alternatives(piece, names) for piece in word]
    new_regex = word_regex(renamed)
    start = test.start_of(number) + word[0].column
    text = "".join(piece.text for piece in word)
    if new_regex and all(new_regex.fullmatch(names[old]) for old in matched):
        test.splice(number, start, start + len(text), "".join(piece.text for piece in renamed))
    elif lost := [old for old in matched if not regex.fullmatch(names[old])]:
        test.give_up(number, f"'{text}' matches '{lost[0]}', but not '{names[lost[0]]}'", start + 1)


def _with_new_alternatives(piece: Piece, names: Names) -> Piece:
    """`{{OLD|B}}` becomes `{{NEW|B}}`. In a regular expression a register is `\\$r0`."""
    if piece.kind == "text":
        return piece
    bare = {old.lstrip("$"): new.lstrip("$") for old, new in names.items()}
    alternative = rf"(?<=[{{(|:$]){_either(bare)}(?=[|)}}\]])"
    return Piece(
        piece.kind, re.sub(alternative, lambda old: bare[old[0]], piece.text), piece.column
    )


def _warn_of_partial_names(test: LitFile, names: Names) -> None:
    """Warn of a pattern that ends in the start of an old name, and will not match the new one."""
    code = "\n".join(test.edits[number] for number in test.code)
    whole_words = {*re.findall(r"\$?\w+", code), *names.values()}
    for number in test.checks:
        end = re.search(r"(?<![-\w.%$@&:])(\$[a-z]+|[A-Z]\w+)$", test.mask(number).rstrip())
        if end is None or end[0] in whole_words or test.checks[number].suffix == "LABEL":
            continue
        for old, new in names.items():
            if old.startswith(end[0]) and not new.startswith(end[0]):
                message = f"'{end[0]}' matches the start of '{old}', but not of '{new}'"
                test.give_up(number, message, end.start() + 1)


def _rename_in_inline_asm(test: LitFile, names: Names) -> None:
    """Rename classes in inline assembly, as in `regdef:GR32`, which has TableGen's capitals."""
    # A name that is given in lower case is taken to be all capitals in TableGen.
    known = {old.upper(): new.upper() for old, new in names.items() if old.islower()} | dict(names)
    lowered = {old.lower() for old in names}
    for number in test.lines_with("reg"):
        line = test.edits[number]
        for found in reversed(list(re.finditer(_CLASS_IN_ASSEMBLY, line))):
            is_comment = "/*" in line[max(found.start() - 3, 0) : found.start()]
            if found[2] in known:
                test.splice(number, *found.span(2), known[found[2]])
            elif found[2].lower() in lowered and (number in test.checks or not is_comment):
                message = f"give the class as '{found[2]}=NEW', with TableGen's capitals"
                test.give_up(number, message, found.start(2) + 1)
