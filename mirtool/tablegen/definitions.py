"""What patterns refer to, from its records: types, operators, fragments and operand types."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from mirtool.generic import INTRINSIC_OPCODES
from mirtool.tablegen.catalog import (
    Catalog,
    Extension,
    Fragment,
    FragmentPredicate,
    InstructionOperands,
    OperandType,
    Operator,
    Pattern,
    TypeConstraint,
    ValueType,
)
from mirtool.tablegen.dag import parse_dag
from mirtool.tablegen.records import Record, Records
from mirtool.target.conditions import Condition

_EXTENSIONS: Mapping[tuple[str, bool], Extension] = {
    ("IsNonExtLoad", True): "none",
    ("IsAnyExtLoad", True): "any",
    ("IsSignExtLoad", True): "sign",
    ("IsZeroExtLoad", True): "zero",
    ("IsTruncStore", True): "any",
    ("IsTruncStore", False): "none",
}
_ORDERINGS = {
    ("IsAtomicOrderingMonotonic", True): "monotonic",
    ("IsAtomicOrderingAcquire", True): "acquire",
    ("IsAtomicOrderingRelease", True): "release",
    ("IsAtomicOrderingAcquireRelease", True): "acq_rel",
    ("IsAtomicOrderingSequentiallyConsistent", True): "seq_cst",
    ("IsAtomicOrderingAcquireOrStronger", True): "acquire acq_rel seq_cst",
    ("IsAtomicOrderingAcquireOrStronger", False): "monotonic unordered release",
    ("IsAtomicOrderingReleaseOrStronger", True): "release acq_rel seq_cst",
    ("IsAtomicOrderingReleaseOrStronger", False): "monotonic unordered acquire",
}
_VARIANTS = {"sign": "IfSignExtend", "zero": "IfZeroExtend", "float": "IfFloatingPoint"}
_OVERLOADED = {"iAny": "Int", "fAny": "FP", "vAny": "Vec"}
_POINTERS = ("iPTR", "pAny", "iPTRAny")
_EXACT_MATCH = {"LLVMType", "LLVMMatchType", "LLVMDependentType", "LLVMFullyDependentType"}
"""The classes of an intrinsic's type that is the same as another, and not derived from it."""
_LINKS = ("OutOperandList", "InOperandList", "MIOperandInfo", "DefaultOps", "OperandTransform")

FIELDS = {
    "ValueType": "Size isInteger isFP isVector isScalable nElem ElementType isRISCVVecTuple",
    "SDNode": "Properties TypeProfile",
    "SDTypeProfile": "NumResults Constraints",
    "SDTypeConstraint": "OperandNum OtherOperandNum OtherOpNum BigOperandNum VT",
    "GINodeEquiv": "I Node CheckMMOIsAtomic CheckMMOIsNonAtomic " + " ".join(_VARIANTS.values()),
    "Intrinsic": "LLVMName RetTypes ParamTypes IntrProperties",
    "LLVMType": "VT Number OverloadIndex",
    "ImmArg": "ArgNo",
    "PatFrags": "Operands Fragments PredicateCode ImmediateCode GISelPredicateCode IsUnindexed "
    "OperandTransform HasNoUse HasOneUse AddressSpaces MinAlignment MemoryVT ScalarMemoryVT "
    + " ".join(field for field, _ in (*_EXTENSIONS, *_ORDERINGS)),
    "SDNodeXForm": "",
    "ComplexPattern": "Ty",
    "CondCode": "ICmpPredicate FCmpPredicate",
    "Instruction": "OutOperandList InOperandList",
    "Operand": "Type MIOperandInfo DefaultOps IsPointer IsImmediate OperandType",
    "RegisterOperand": "RegClass GIZeroRegister",
    "RegisterClass": "RegTypes",
    "Register": "",
}


def read_catalog(
    records: Records, patterns: Sequence[Pattern], modes: Mapping[str, Condition]
) -> Catalog:
    """The patterns, with the records that they lead to."""
    used = _reachable(records, (text for p in patterns for text in (p.source, p.result)))

    def of(*kinds: str) -> Iterator[Record]:
        return (record for kind in kinds for record in records.of(kind) if record.name in used)

    equivalents = {record.text("Node"): record for record in records.of("GINodeEquiv")}
    operands = (*records.of("RegisterClass"), *of("RegisterOperand", "Operand", "Register"))
    return Catalog(
        patterns=tuple(patterns),
        types=read_types(records),
        operators={r.name: _node(records, r, equivalents.get(r.name)) for r in of("SDNode")}
        | {r.name: _intrinsic(records, r) for r in of("Intrinsic")},
        fragments={r.name: _fragment(r) for r in of("PatFrags")},
        operands={r.name: _operand_type(r) for r in operands},
        instructions={r.name: _signature(r) for r in of("Instruction")},
        comparisons={r.name: _comparison(r) for r in of("CondCode")},
        complex_patterns={r.name: r.text("Ty") for r in of("ComplexPattern")},
        transforms=tuple(r.name for r in of("SDNodeXForm")),
        modes=modes,
        by_mode={
            r.name: records.by_mode(r.name)
            for r in (*records.of("ValueTypeByHwMode"), *records.of("RegClassByHwMode"))
        },
    )


def read_types(records: Records) -> dict[str, ValueType]:
    """Every value type that is the same in all hardware modes."""
    types = {}
    for record in records.of("ValueType"):
        if "HwModeSelect" in record.classes:
            continue
        lanes = record.number("nElem") if record.number("isVector") else 0
        is_plain = not record.number("isRISCVVecTuple")
        is_int, is_float = (is_plain and record.number(kind) for kind in ("isInteger", "isFP"))
        types[record.name] = ValueType(
            "int" if is_int else "float" if is_float else "other",
            record.number("Size") // (lanes or 1),
            lanes,
            bool(record.number("isScalable")),
            record.text("ElementType") if lanes else "",
        )
    return types


def intrinsic_name(record: Record) -> str:
    """`llvm.ctpop` for `int_ctpop`."""
    return record.text("LLVMName") or "llvm." + record.name.removeprefix("int_").replace("_", ".")


def _reachable(records: Records, dags: Iterable[str]) -> set[str]:
    found: set[str] = set()
    waiting = list(dags)
    while waiting:
        for dag in parse_dag(waiting.pop()).walk():
            if dag.head not in found and (record := records.get(str(dag.head))):
                found.add(record.name)
                waiting += filter(None, (*map(record.text, _LINKS), *record.texts("Fragments")))
    return found


def _node(records: Records, record: Record, equivalent: Record | None) -> Operator:
    profile = records[record.text("TypeProfile")]
    operator = Operator(
        profile.number("NumResults"),
        tuple(_constraint(records[name]) for name in profile.texts("Constraints")),
        commutative="SDNPCommutative" in record.texts("Properties"),
    )
    if equivalent is None:
        return operator
    generic = records[equivalent.text("I")]
    ins = generic.arguments("InOperandList")
    values = [
        *enumerate(generic.arguments("OutOperandList")[: operator.results]),
        *enumerate(ins, operator.results),
    ]
    kinds = {number: kind for number, dag in values if (kind := records.get(str(dag.head)))}
    must, must_not = map(equivalent.number, ("CheckMMOIsAtomic", "CheckMMOIsNonAtomic"))
    return replace(
        operator,
        opcode=generic.name,
        variants={case: op for case, field in _VARIANTS.items() if (op := equivalent.text(field))},
        atomic=False if must_not else True if must else None,
        pointers=tuple(number for number, kind in kinds.items() if kind.number("IsPointer")),
        immediates=tuple(number for number, kind in kinds.items() if _is_immediate(kind)),
    )


def _is_immediate(operand: Record) -> bool:
    return bool(operand.number("IsImmediate")) or operand.text("OperandType") == "OPERAND_IMMEDIATE"


def _constraint(record: Record) -> TypeConstraint:
    kinds = sorted(kind for kind in record.classes if kind.startswith("SDTC"))
    other = max(map(record.number, ("OtherOperandNum", "OtherOpNum", "BigOperandNum")))
    kind = kinds[0].removeprefix("SDTC").removeprefix("is") if kinds else ""
    return TypeConstraint(kind, record.number("OperandNum"), other, record.text("VT"))


def _intrinsic(records: Records, record: Record) -> Operator:
    results = len(record.texts("RetTypes"))
    values = [records[name] for name in record.texts("RetTypes") + record.texts("ParamTypes")]
    overloaded = [number for number, value in enumerate(values) if "LLVMAnyType" in value.classes]
    constraints, pointers = [], []
    for number, value in enumerate(values):
        type = value.text("VT")
        if type in _POINTERS:
            pointers.append(number)
            constraints.append(TypeConstraint("PtrTy", number))
        elif type in _OVERLOADED:
            constraints.append(TypeConstraint(_OVERLOADED[type], number))
        elif "LLVMMatchType" in value.classes and value.classes <= _EXACT_MATCH:
            index = value.number("OverloadIndex") or value.number("Number")  # Renamed in LLVM 23.
            constraints.append(TypeConstraint("SameAs", number, overloaded[index]))
        elif type not in ("OtherVT", "Any", "isVoid"):
            constraints.append(TypeConstraint("VT", number, type=type))
    properties = record.texts("IntrProperties")
    is_pure = "IntrNoMem" in properties and "IntrHasSideEffects" not in properties
    arguments = [records[name] for name in properties if records.is_a(name, "ImmArg")]
    return Operator(
        results,
        tuple(constraints),
        INTRINSIC_OPCODES["IntrConvergent" in properties, not is_pure],
        intrinsic=intrinsic_name(record),
        commutative="Commutative" in properties,
        pointers=tuple(pointers),
        # `ArgNo` counts from 1.
        immediates=tuple(results + argument.number("ArgNo") - 1 for argument in arguments),
    )


def _fragment(record: Record) -> Fragment:
    extensions = [kind for (field, on), kind in _EXTENSIONS.items() if record.flag(field) is on]
    orderings = [names for (field, on), names in _ORDERINGS.items() if record.flag(field) is on]
    codes = map(record.text, ("ImmediateCode", "PredicateCode", "GISelPredicateCode"))
    check = FragmentPredicate(
        record.name,
        code=next(filter(None, map(str.strip, codes)), ""),
        extension=extensions[0] if extensions else "",
        memory_type=record.text("MemoryVT"),
        memory_element=record.text("ScalarMemoryVT"),
        address_spaces=record.numbers("AddressSpaces"),
        alignment=record.number("MinAlignment"),
        orderings=tuple(orderings[0].split()) if orderings else (),
        uses=0 if record.flag("HasNoUse") else 1 if record.flag("HasOneUse") else None,
        indexed=record.flag("IsUnindexed") is False,
    )
    return Fragment(
        tuple(parameter.name for parameter in record.arguments("Operands")),
        record.texts("Fragments"),
        check if check != FragmentPredicate(record.name) or record.flag("IsUnindexed") else None,
        record.text("OperandTransform").replace("NOOP_SDNodeXForm", ""),
    )


def _operand_type(record: Record) -> OperandType:
    if "RegisterClass" in record.classes:
        return OperandType(record.texts("RegTypes"), record.name)
    if "RegisterOperand" in record.classes:
        zero = record.text("GIZeroRegister").lower()
        return OperandType(register_class=record.text("RegClass"), zero_register=zero)
    if "Register" in record.classes:
        return OperandType(register=record.name.lower())
    return OperandType(
        (record.text("Type"),),
        parts=tuple(str(part.head) for part in record.arguments("MIOperandInfo")),
        defaults=tuple(map(str, record.arguments("DefaultOps"))),
    )


def _signature(record: Record) -> InstructionOperands:
    outs, ins = (
        tuple(str(dag.head) for dag in record.arguments(field) if dag.head != "variable_ops")
        for field in ("OutOperandList", "InOperandList")
    )
    return InstructionOperands(outs, ins)


def _comparison(record: Record) -> tuple[str, str]:
    for_ints, for_floats = record.text("ICmpPredicate"), record.text("FCmpPredicate")
    return for_ints.removeprefix("ICMP_").lower(), for_floats.removeprefix("FCMP_").lower()
