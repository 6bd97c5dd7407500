"""What a build's generated `.inc` files say and LLVM's libraries do not.

They hold the features that each opcode requires, and the names of its operands.
"""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from mirtool.diagnostics import MirtoolError
from mirtool.llvm.probe.program import Probe
from mirtool.tablegen.cpp import Expression, parse_expression
from mirtool.tablegen.features import read_logic, with_exceptions
from mirtool.target import Opcode
from mirtool.target.choice import Choice
from mirtool.target.conditions import UNKNOWN, Condition, has
from mirtool.target.description import TargetDescription
from mirtool.target.predicates import SECTION, Predicates, TargetPredicate
from mirtool.target.sections import encode_section


class GeneratedFileError(MirtoolError):
    """A generated file does not fit the libraries, or has a form that is not known."""


def with_generated(
    target: TargetDescription, probe: Probe, instr_info: Path, subtarget_info: Path
) -> TargetDescription:
    """`target`, with what its `*GenInstrInfo.inc` and `*GenSubtargetInfo.inc` add."""
    text = instr_info.read_text(encoding="utf-8", errors="replace")
    opcodes = [opcode.name for opcode in target.opcodes.values[0]]
    features = _feature_names(subtarget_info, [feature.name for feature in target.features])
    predicates = Predicates(_predicates(text, features), _required(instr_info, text, opcodes))
    if not predicates.by_name.keys() >= set().union(*predicates.required.values()):
        raise GeneratedFileError(f"{instr_info} defines its predicates in an unknown form")
    section = encode_section(with_exceptions(predicates, target.name))
    target = replace(target, sections={**target.sections, SECTION: section})

    if names := _operand_names(probe, instr_info, text, len(opcodes)):
        variants = [list(map(_named, each, names)) for each in target.opcodes.values]
        target = replace(target, opcodes=Choice(variants, target.opcodes.tests))
    return target


def _between(text: str, start: str, end: str) -> str:
    """What follows the first match of the regular expression `start`, up to the text `end`."""
    found = re.search(start, text)
    return text[found.end() : text.find(end, found.end())] if found else ""


def _feature_names(path: Path, names: list[str]) -> dict[str, str]:
    """Map each feature's C++ name to its name for `-mattr`. The file has them in llc's order."""
    text = path.read_text(encoding="utf-8", errors="replace")
    records = re.findall(r"(?m)^ *\{.*, \w+::(\w+), \{ \{", text)
    if len(records) != len(names):
        raise GeneratedFileError(f"{path} has {len(records)} features, and llc {len(names)}")
    return dict(zip(records, names, strict=True))


def _predicates(text: str, features: Mapping[str, str]) -> dict[str, TargetPredicate]:
    def feature(leaf: Expression | None) -> Condition:
        return has(features[leaf.text]) if leaf and leaf.text in features else UNKNOWN

    body = _between(text, r"FeatureBitset computeAvailableFeatures\(", "return Features;")
    predicates = {}
    for test, name in re.findall(r"if \((.*)\)\s+Features\.set\(Feature_(\w+)Bit\)", body):
        code = re.sub(r"FB\[\w+::(\w+)\]", r"\1", test)
        condition = read_logic(parse_expression(code), feature)
        predicates[name] = TargetPredicate(code, condition, condition)
    return predicates


def _required(path: Path, text: str, opcodes: list[str]) -> dict[str, tuple[str, ...]]:
    """By opcode, the predicates that it requires."""
    function = _between(text, r"FeatureBitset computeRequiredFeatures\(", "return FeatureBitsets")
    rows = re.findall(r"(\w+), // (\w+)", _between(function, r"RequiredFeaturesRefs\[\]", "};"))
    if [opcode for _, opcode in rows] != opcodes:
        raise GeneratedFileError(f"{path} has other opcodes than llc")
    labels = re.findall(r"CEFBS_\w+", _between(function, r"enum\b", "};"))
    bitsets = re.findall(r"\{(.*)\}", _between(function, r"FeatureBitsets\[\] = \{", "};"))
    if len(labels) != len(bitsets):
        raise GeneratedFileError(f"{path} lists the required features in an unknown form")
    sets = {
        label: tuple(re.findall(r"Feature_(\w+)Bit\b", bitset))
        for label, bitset in zip(labels, bitsets, strict=True)
    }
    return {opcode: sets[label] for label, opcode in rows if sets[label]}


def _operand_names(probe: Probe, path: Path, text: str, opcodes: int) -> list[dict[int, str]]:
    """By opcode, the name at each position. Only targets that look operands up by name have any."""
    declarations = _between(text, r"#ifdef GET_INSTRINFO_OPERAND_ENUM", "#endif")
    names = re.findall(r"(?m)^ +(?!NUM_OPERAND_NAMES)(\w+) = \d+,", declarations)
    namespace = re.search(r"namespace (?:llvm::)?(?!llvm\b)(\w+)", declarations)
    if not names or namespace is None:
        return []
    numbered = probe.generated_operand_numbers(path, namespace[1], opcodes, len(names))
    return [{int(place): names[number] for place, number in each.items()} for each in numbered]


def _named(opcode: Opcode, names: Mapping[int, str]) -> Opcode:
    operands = (replace(each, name=names.get(place)) for place, each in enumerate(opcode.operands))
    return replace(opcode, operands=tuple(operands)) if names else opcode
