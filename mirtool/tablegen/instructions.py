"""The opcodes of a target that no probe has seen, from the records of its instructions."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from mirtool.tablegen.catalog import Pattern
from mirtool.tablegen.dag import Dag, parse_dag
from mirtool.tablegen.definitions import intrinsic_name
from mirtool.tablegen.records import Record, Records
from mirtool.target import Intrinsic, Opcode, OpcodeFlag, OperandInfo, OperandKind

_FLAGS = {
    "isPreISelOpcode": OpcodeFlag.PRE_ISEL,
    "isPseudo": OpcodeFlag.PSEUDO,
    "isMeta": OpcodeFlag.META,
    "isReturn": OpcodeFlag.RETURN,
    "isEHScopeReturn": OpcodeFlag.EH_SCOPE_RETURN,
    "isCall": OpcodeFlag.CALL,
    "isBarrier": OpcodeFlag.BARRIER,
    "isTerminator": OpcodeFlag.TERMINATOR,
    "isBranch": OpcodeFlag.BRANCH,
    "isIndirectBranch": OpcodeFlag.INDIRECT_BRANCH,
    "isCompare": OpcodeFlag.COMPARE,
    "isMoveImm": OpcodeFlag.MOVE_IMM,
    "isMoveReg": OpcodeFlag.MOVE_REG,
    "isBitcast": OpcodeFlag.BITCAST,
    "isSelect": OpcodeFlag.SELECT,
    "hasDelaySlot": OpcodeFlag.DELAY_SLOT,
    "canFoldAsLoad": OpcodeFlag.FOLDABLE_AS_LOAD,
    "mayLoad": OpcodeFlag.MAY_LOAD,
    "mayStore": OpcodeFlag.MAY_STORE,
    "mayRaiseFPException": OpcodeFlag.MAY_RAISE_FP_EXCEPTION,
    "isPredicable": OpcodeFlag.PREDICABLE,
    "isNotDuplicable": OpcodeFlag.NOT_DUPLICABLE,
    "hasSideEffects": OpcodeFlag.UNMODELED_SIDE_EFFECTS,
    "isCommutable": OpcodeFlag.COMMUTABLE,
    "isConvertibleToThreeAddress": OpcodeFlag.CONVERTIBLE_TO_3_ADDR,
    "usesCustomInserter": OpcodeFlag.USES_CUSTOM_INSERTER,
    "hasPostISelHook": OpcodeFlag.HAS_POST_ISEL_HOOK,
    "isReMaterializable": OpcodeFlag.REMATERIALIZABLE,
    "isAsCheapAsAMove": OpcodeFlag.CHEAP_AS_A_MOVE,
    "hasExtraSrcRegAllocReq": OpcodeFlag.EXTRA_SRC_REG_ALLOC_REQ,
    "hasExtraDefRegAllocReq": OpcodeFlag.EXTRA_DEF_REG_ALLOC_REQ,
    "isRegSequence": OpcodeFlag.REG_SEQUENCE,
    "isExtractSubreg": OpcodeFlag.EXTRACT_SUBREG,
    "isInsertSubreg": OpcodeFlag.INSERT_SUBREG,
    "isConvergent": OpcodeFlag.CONVERGENT,
    "isAdd": OpcodeFlag.ADD,
    "isTrap": OpcodeFlag.TRAP,
    "variadicOpsAreDefs": OpcodeFlag.VARIADIC_OPS_ARE_DEFS,
    "isAuthenticated": OpcodeFlag.AUTHENTICATED,
}
_EFFECTS = {
    "mayLoad": "SDNPMayLoad",
    "mayStore": "SDNPMayStore",
    "hasSideEffects": "SDNPSideEffect",
}
"""The fields that TableGen infers from patterns when they are unset, and from which property."""
_PREDICATES = frozenset({"PredicateOp", "PredicateOperand"})

FIELDS = {
    "Instruction": "Namespace OutOperandList InOperandList Constraints Uses Defs Size TSFlags "
    "isUnpredicable " + " ".join(_FLAGS),
    "Operand": "OperandType OperandNamespace MIOperandInfo",
    "RegisterOperand": "OperandType OperandNamespace RegClass",
    "SDNode": "Properties",
    "ComplexPattern": "Properties",
    "Target": "AllowRegisterRenaming",
}


def read_intrinsics(records: Records) -> Iterator[Intrinsic]:
    """The intrinsics of every target, since `Target.td` includes them all."""
    for record in records.of("Intrinsic"):
        properties = record.texts("IntrProperties")
        types = record.texts("RetTypes") + record.texts("ParamTypes")
        effects = _intrinsic_effects(record)
        yield Intrinsic(
            intrinsic_name(record),
            reads_memory=bool(effects & {"SDNPMayLoad", "SDNPSideEffect"}),
            writes_memory=bool(effects & {"SDNPMayStore", "SDNPSideEffect"}),
            is_convergent="IntrConvergent" in properties,
            is_overloaded=any(records.is_a(name, "LLVMAnyType") for name in types),
        )


class InstructionInfo:
    """Makes the opcodes. Those that all targets share are taken from `generic`."""

    def __init__(
        self, records: Records, patterns: Iterable[Pattern], generic: Mapping[str, Opcode]
    ) -> None:
        self._records = records
        self._generic = generic
        self._properties: dict[str | int, frozenset[str]] = {}
        self._inferred: dict[str | int, frozenset[str]] = {}
        for pattern in patterns:
            heads = [dag.head for dag in parse_dag(pattern.result).walk()]
            instructions = [head for head in heads if records.is_a(head, "Instruction")]
            if len(instructions) == 1 and instructions[0] not in self._inferred:
                self._inferred[instructions[0]] = self._properties_in(pattern.source)

    def opcodes(self, mode: str) -> Iterator[Opcode]:
        """The opcodes in one hardware mode, in LLVM's order: shared ones, pseudos, the rest."""
        yield from self._generic.values()
        own = [r for r in self._records.of("Instruction") if r.name not in self._generic]
        own.sort(key=lambda record: (not record.number("isPseudo"), record.name))
        for number, record in enumerate(own, len(self._generic)):
            outs, ins = record.arguments("OutOperandList"), record.arguments("InOperandList")
            operands = [part for dag in (*outs, *ins) for part in self._operands(dag, mode)]
            yield Opcode(
                record.name,
                number,
                _constrained(operands, record.text("Constraints")),
                num_defs=sum(dag.head != "variable_ops" for dag in outs),
                flags=self._flags(record, operands, (*outs, *ins)),
                ts_flags=record.number("TSFlags"),
                size=record.number("Size"),
                implicit_uses=tuple(name.lower() for name in record.texts("Uses")),
                implicit_defs=tuple(name.lower() for name in record.texts("Defs")),
            )

    def _flags(self, record: Record, operands: list[OperandInfo], written: Iterable[Dag]) -> int:
        is_set = {field: record.flag(field) for field in _FLAGS}
        inferred = self._inferred.get(record.name, {"SDNPSideEffect"})
        is_set |= {field: p in inferred for field, p in _EFFECTS.items() if is_set[field] is None}
        is_set["isPredicable"] = not record.number("isUnpredicable") and (
            is_set["isPredicable"] or any(operand.is_predicate for operand in operands)
        )
        flags = sum(bit for field, bit in _FLAGS.items() if is_set[field])
        if not self._records.of("Target")[0].number("AllowRegisterRenaming"):
            flags |= OpcodeFlag.EXTRA_SRC_REG_ALLOC_REQ | OpcodeFlag.EXTRA_DEF_REG_ALLOC_REQ
        if any(dag.head == "variable_ops" for dag in written):
            flags |= OpcodeFlag.VARIADIC
        if any(operand.is_optional_def for operand in operands):
            flags |= OpcodeFlag.HAS_OPTIONAL_DEF
        return flags

    def _operands(self, dag: Dag, mode: str) -> Iterator[OperandInfo]:
        """The machine operands of one entry of `ins` or `outs`."""
        record = self._records.get(str(dag.head))
        if record is None:
            yield from [OperandInfo(name=dag.name)] * (dag.head != "variable_ops")
            return
        whole = replace(
            _kind(record),
            is_predicate=not _PREDICATES.isdisjoint(record.classes),
            is_optional_def="OptionalDefOperand" in record.classes,
            is_branch_target="BranchTargetOperand" in record.classes,
        )
        parts = record.arguments("MIOperandInfo")
        names = [child.name for child in dag.children] or [f"{dag.name}.{p.name}" for p in parts]
        for part, name in zip(parts, names, strict=True) if parts else [(dag, dag.name)]:
            yield replace(whole, register_class=self._class(str(part.head), mode), name=name)

    def _class(self, name: str, mode: str) -> str | None:
        if self._records.is_a(name, "RegisterOperand"):
            name = self._records[name].text("RegClass")
        name = self._records.in_mode(name, mode)
        return name.lower() if self._records.is_a(name, "RegisterClass") else None

    def _properties_in(self, text: str) -> frozenset[str]:
        return frozenset().union(*(self._properties_of(dag.head) for dag in parse_dag(text).walk()))

    def _properties_of(self, name: str | int) -> frozenset[str]:
        if name not in self._properties and (record := self._records.get(str(name))):
            own = _intrinsic_effects(record) if "Intrinsic" in record.classes else frozenset()
            self._properties[name] = own.union(
                record.texts("Properties"), *map(self._properties_in, record.texts("Fragments"))
            )
        return self._properties.get(name, frozenset())


def _kind(record: Record) -> OperandInfo:
    written = record.text("OperandType").removeprefix("OPERAND_") or "REGISTER"
    if record.text("OperandNamespace") not in ("", "MCOI"):
        return OperandInfo(OperandKind.TARGET)
    if written.startswith("GENERIC_IMM"):
        return OperandInfo(OperandKind.GENERIC_IMMEDIATE)
    if written.startswith("GENERIC_"):
        return OperandInfo(OperandKind.GENERIC, type_index=int(written.removeprefix("GENERIC_")))
    return OperandInfo(OperandKind.__members__.get(written, OperandKind.UNKNOWN))


def _constrained(operands: list[OperandInfo], constraints: str) -> tuple[OperandInfo, ...]:
    """Apply `$a = $b` and `@earlyclobber $a`. The name of a whole operand means its first part."""
    positions: dict[str, int] = {}
    for position, operand in enumerate(operands):
        positions.setdefault(name := operand.name or "", position)
        positions.setdefault(name.partition(".")[0], position)
    for constraint in constraints.split(","):
        named = sorted(
            positions[n] for n in re.findall(r"\$([\w.]+)", constraint) if n in positions
        )
        if named and "@earlyclobber" in constraint:
            operands[named[0]] = replace(operands[named[0]], is_early_clobber=True)
        elif len(named) == 2:
            operands[named[1]] = replace(operands[named[1]], tied_to=named[0])
    return tuple(operands)


def _intrinsic_effects(record: Record) -> frozenset[str]:
    properties = set(record.texts("IntrProperties"))
    limits = {"IntrNoMem", "IntrReadMem", "IntrWriteMem", "IntrArgMemOnly"}
    effects = {
        "SDNPMayLoad": properties.isdisjoint({"IntrNoMem", "IntrWriteMem"}),
        "SDNPMayStore": properties.isdisjoint({"IntrNoMem", "IntrReadMem"}),
        "SDNPSideEffect": "IntrHasSideEffects" in properties or properties.isdisjoint(limits),
    }
    return frozenset(name for name, has_it in effects.items() if has_it)
