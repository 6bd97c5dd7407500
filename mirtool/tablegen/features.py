"""Features, processors, predicates and hardware modes, from their records."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace

from mirtool.backends import backend_for
from mirtool.tablegen.cpp import Expression, parse_expression
from mirtool.tablegen.dag import Dag, parse_dag
from mirtool.tablegen.records import Record, Records
from mirtool.target import Cpu, Feature
from mirtool.target.conditions import UNKNOWN, Condition, all_of, any_of, has
from mirtool.target.predicates import Predicates, TargetPredicate

FIELDS = {
    "SubtargetFeature": "Name Desc FieldName Attribute Value Implies",
    "Processor": "Name Features TuneFeatures",
    "Predicate": "CondString AssemblerMatcherPredicate AssemblerCondDag",
    "HwMode": "Features Predicates",
    "Instruction": "Predicates",
}
DEFAULT_MODE = "DefaultMode"
_SUBTARGET = ("Subtarget", "STI", "ST")


def read_features(records: Records) -> list[Feature]:
    """The features that have a name on llc's command line."""
    return [
        Feature(name, record.text("Desc"), _names(records, record.texts("Implies")))
        for record in records.of("SubtargetFeature")
        if (name := record.text("Name"))
    ]


def read_cpus(records: Records) -> list[Cpu]:
    """The processors."""
    return [
        Cpu(cpu.text("Name"), _names(records, cpu.texts("Features") + cpu.texts("TuneFeatures")))
        for cpu in records.of("Processor")
    ]


def read_predicates(records: Records, target: str) -> Predicates:
    """Every predicate, and the instructions that require some."""
    reader = _ConditionReader(records)
    by_name = {record.name: reader.predicate(record) for record in records.of("Predicate")}
    required = {
        record.name: tuple(dict.fromkeys(names))
        for record in records.of("Instruction")
        if (names := record.texts("Predicates"))
    }
    return with_exceptions(Predicates(by_name, required), target)


def with_exceptions(predicates: Predicates, target: str) -> Predicates:
    """The predicates, left undecided where llc itself is known not to keep to them."""
    by_name = dict(predicates.by_name)
    for name, predicate in by_name.items():
        if feature := backend_for(target).ignored_predicates.get(name):
            allows = any_of([predicate.allows, all_of([has(feature), UNKNOWN])])
            by_name[name] = replace(predicate, allows=allows)
    return replace(predicates, by_name=by_name)


def read_logic(
    expression: Expression | None, read_leaf: Callable[[Expression | None], Condition]
) -> Condition:
    """Read `&&`, `||`, `!`, `true` and `false` in C++, and give the rest to `read_leaf`."""
    match expression:
        case Expression("&&" | "||" as sign, parts=parts):
            join = all_of if sign == "&&" else any_of
            return join(read_logic(part, read_leaf) for part in parts)
        case Expression("!", parts=(part,)):
            return ~read_logic(part, read_leaf)
        case Expression("name", "true"):
            return all_of(())
        case Expression("name", "false"):
            return any_of(())
    return read_leaf(expression)


def read_modes(records: Records, predicates: Predicates) -> dict[str, Condition]:
    """The condition of each hardware mode but the default, which is on if no other is."""

    def condition(mode: Record) -> Condition:
        if entries := mode.text("Features"):  # Up to LLVM 21.
            return all_of(
                ~has(entry[1:]) if entry[0] == "-" else has(entry.removeprefix("+"))
                for entry in entries.replace(",", " ").split()
            )
        return all_of(predicates.by_name[name].selects for name in mode.texts("Predicates"))

    return {m.name: condition(m) for m in records.of("HwMode") if m.name != DEFAULT_MODE}


def _names(records: Records, features: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(filter(None, (records[name].text("Name") for name in features)))


class _ConditionReader:
    def __init__(self, records: Records) -> None:
        self._records = records
        setters: dict[str, list[Record]] = defaultdict(list)
        for feature in records.of("SubtargetFeature"):
            if field := feature.text("FieldName") or feature.text("Attribute"):
                setters[field[0].lower() + field[1:]].append(feature)
        self._getters = {name: self._field(features) for name, features in setters.items()}
        """TableGen names a field's getter as the field, with a small first letter."""

    def predicate(self, record: Record) -> TargetPredicate:
        code = " ".join(record.text("CondString").split())
        in_cpp = read_logic(
            parse_expression(record.text("CondString") if code else "true"), self._call
        )
        if not record.number("AssemblerMatcherPredicate"):
            return TargetPredicate(code, in_cpp, in_cpp)
        in_assembler = self._assembler(parse_dag(record.text("AssemblerCondDag") or "?"))
        return TargetPredicate(code, in_assembler, in_cpp if in_cpp.is_known else in_assembler)

    def _field(self, setters: list[Record]) -> Condition:
        """A field that features set to `false` starts as true."""
        values = {feature.text("Value") for feature in setters}
        is_set = any_of(self._feature(feature.name) for feature in setters)
        return is_set if values == {"true"} else ~is_set if values == {"false"} else UNKNOWN

    def _feature(self, record: str | int) -> Condition:
        if not self._records.is_a(record, "SubtargetFeature"):
            return UNKNOWN
        name = self._records[str(record)].text("Name")
        return has(name) if name else UNKNOWN

    def _assembler(self, dag: Dag) -> Condition:
        parts = [self._assembler(child) for child in dag.children]
        match dag.head:
            case "all_of":
                return all_of(parts)
            case "any_of":
                return any_of(parts)
            case "not":
                return ~all_of(parts)
        return self._feature(dag.head)

    def _call(self, expression: Expression | None) -> Condition:
        match expression:
            case Expression("call", parts=(Expression("member", getter, (owner,)), *arguments)):
                if _is_subtarget(owner) and not arguments:
                    return self._getters.get(getter, UNKNOWN)
                if _is_subtarget(owner) and getter == "hasFeature":
                    return self._feature(arguments[0].text.rpartition("::")[2])
        return UNKNOWN


def _is_subtarget(owner: Expression) -> bool:
    if owner.kind == "call":
        return owner.parts[0].text.partition("<")[0] == "getSubtarget"
    return owner.kind == "name" and owner.text in _SUBTARGET
