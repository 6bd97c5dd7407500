"""The passes that shrink the bodies of IR functions. What a machine function names stays."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from mirtool.edit.ir_pruning import local_references
from mirtool.ir import EntityKind, IREntity, index_of
from mirtool.ir.editing import EditableBody, IRStatement
from mirtool.ir.opcodes import TERMINATORS
from mirtool.ir.text import rewrite
from mirtool.ir.tokens import Name
from mirtool.model import Function, IRValue, Module
from mirtool.model.names import escape
from mirtool.reduce.passes import Candidate, DeltaPass


def _machine_functions(module: Module) -> dict[Name, Function]:
    return {escape(each.name): each for each in module.functions}


def _bodies(module: Module) -> dict[Name, EditableBody]:
    """The IR's definitions by name, except for those into which a `blockaddress` points."""
    index, machine = index_of(module.ir), _machine_functions(module)
    bodies = {}
    for entity in index.entities:
        name = entity.name
        if entity.kind is EntityKind.DEFINITION and name not in index.address_taken:
            if blocks := index.function_of(entity).blocks:
                kept = local_references(machine[name]) if name in machine else set()
                bodies[name] = EditableBody(index.text_of(entity), next(iter(blocks)), kept)
    return bodies


def _pass(
    name: str,
    fits: Callable[[IRStatement], object],
    edit: Callable[[EditableBody, set[IRStatement]], None],
) -> DeltaPass:
    """A pass whose parts are the statements that `fits` chooses."""

    def parts(bodies: dict[Name, EditableBody]) -> list[IRStatement]:
        every = ((body, each) for body in bodies.values() for each in body.statements())
        return [each for body, each in every if fits(each) and each.result not in body.kept]

    def remove(candidate: Candidate, chunk: slice) -> None:
        module = candidate.module
        bodies, machine = _bodies(module), _machine_functions(module)
        going = set(parts(bodies)[chunk])

        def new_text(entity: IREntity, text: str) -> str:
            body = bodies.get(entity.name) if entity.kind is EntityKind.DEFINITION else None
            if body is None or going.isdisjoint(body.statements()):
                return text
            edit(body, going)
            text = body.text()
            if entity.name in machine:
                _rename_references(machine[entity.name], body.renamed)
            return text

        rewrite(module, index_of(module.ir), new_text)

    return DeltaPass(name, lambda candidate: len(parts(_bodies(candidate.module))), remove)


def _rename_references(function: Function, renamed: Callable[[Name], Name]) -> None:
    for block in function.blocks:
        for field in ("ir_block", "ir_block_address_taken"):
            if (name := getattr(block, field)) is not None:
                setattr(block, field, renamed(name))
        for instruction in block.instructions:
            instruction.memory = tuple(
                replace(each, pointer=IRValue(renamed(each.pointer.name)))
                if isinstance(each.pointer, IRValue)
                else each
                for each in instruction.memory
            )


def _redirect(position: int | None, body: EditableBody, going: set[IRStatement]) -> None:
    """Replace each terminator by a jump to its target at `position`, or by `unreachable`."""
    for each in going.intersection(body.statements()):
        each.become_jump(None if position is None else each.targets[position])


IR_PASSES = (
    *(_pass("IR branches", lambda s: s.targets, partial(_redirect, at)) for at in (None, 0, -1)),
    _pass("IR instructions", lambda s: s.opcode not in TERMINATORS, EditableBody.erase),
)
