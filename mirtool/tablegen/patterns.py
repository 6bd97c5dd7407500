"""Selection patterns, from the records of `Pat<>` and of instructions."""

from collections.abc import Iterator

from mirtool.tablegen.catalog import Pattern
from mirtool.tablegen.dag import UNSET, Dag, parse_dag
from mirtool.tablegen.records import Record, Records

FIELDS = {
    "Pattern": "PatternToMatch ResultInstrs Predicates AddedComplexity",
    "Instruction": "Pattern Predicates AddedComplexity InOperandList",
}


def read_patterns(records: Records) -> Iterator[Pattern]:
    """Every pattern but those that `null_frag` turns off."""
    for record in records.of("Instruction"):
        written = record.texts("Pattern")
        if written and not _is_off(written[0]):
            source = _source(records, parse_dag(written[0]))
            yield _pattern(record, str(source), str(_result(records, record, source)))
    for record in records.of("Pattern"):
        text, results = record.text("PatternToMatch"), record.texts("ResultInstrs")
        if results and not _is_off(text):
            yield _pattern(record, text, results[0])


def _pattern(record: Record, source: str, result: str) -> Pattern:
    predicates = tuple(dict.fromkeys(record.texts("Predicates")))
    added = record.number("AddedComplexity")
    return Pattern(record.name, source, result, record.places, predicates, added)


def _is_off(text: str) -> bool:
    return "null_frag" in text and any(dag.head == "null_frag" for dag in parse_dag(text).walk())


def _source(records: Records, written: Dag) -> Dag:
    """The VALUE of `(set i32:$d, VALUE)`, with the type that the destination gives it."""
    if written.head != "set" or len(written.children) < 2:
        return written
    destination, *_, value = written.children
    return Dag(destination.head, (value,)) if records.is_a(destination.head, "ValueType") else value


def _result(records: Records, instruction: Record, source: Dag) -> Dag:
    """The instruction, with the leaves of `source` that its inputs name."""
    leaves = {dag.name: dag.head for dag in source.walk() if dag.name and dag.args is None}
    names = {dag.name for dag in source.walk()}
    arguments = []
    for operand in instruction.arguments("InOperandList"):
        parts = [operand] if operand.name in names or not operand.args else operand.children
        for part in parts:
            if part.name and part.name in names:
                arguments.append(Dag(leaves.get(part.name, UNSET), name=part.name))
    return Dag(instruction.name, tuple(arguments))
