"""Every node survives print → parse → verify, and would not if the printer lost any field."""

import dataclasses
from functools import cache
from typing import get_args

import pytest
from hypothesis import Phase, find, given, settings
from hypothesis import strategies as st
from hypothesis.errors import NoSuchExample
from pydantic import BaseModel

import mirtool
from mirtool import model as m
from mirtool.model.mapping import stored_fields
from mirtool.roundtrip import check_module, checks
from mirtool.syntax import dumps
from tests.syntax import strategies as s

X86 = mirtool.TargetOptions(mtriple="x86_64--")


def in_module(function, **fields):
    return m.Module(functions=[function], **fields)


def in_body(block, **fields):
    return in_module(m.Function(name="f", body=[block]), **fields)


def in_block(instruction, **fields):
    return in_body(m.Block(0, [instruction]), **fields)


def in_instruction(operand):
    return in_block(
        m.Instruction("INLINEASM" if type(operand) in s.ONLY_IN_ASM else "OP", [operand])
    )


def in_memory(memory):
    return in_block(m.Instruction("OP", memory=(memory,)))


def in_pointer(pointer):
    return in_memory(m.MemoryOperand(load=True, pointer=pointer))


def with_key(field, is_list=True):
    return lambda value: in_module(m.Function(name="f", **{field: [value] if is_list else value}))


in_frame = with_key("frame_info", False)
in_target_info = with_key("machine_function_info", False)
in_jump_table = with_key("jump_table", False)


def in_arguments(arguments):
    return in_target_info(m.MachineFunctionInfo(argument_info=arguments))


PLACES = {
    m.Function: in_module,
    m.VirtualRegister: with_key("registers"),
    m.LiveIn: with_key("liveins"),
    m.FrameInfo: in_frame,
    m.SaveRestorePoint: lambda point: in_frame(m.FrameInfo(save_point=[point])),
    m.FixedStackObject: with_key("fixed_stack"),
    m.StackObject: with_key("stack"),
    m.EntryValue: with_key("entry_values"),
    m.CallSite: with_key("call_sites"),
    m.ForwardedArgument: lambda each: with_key("call_sites")(
        m.CallSite(bb=0, offset=0, fwd_arg_regs=[each])
    ),
    m.DebugValueSubstitution: with_key("debug_value_substitutions"),
    m.Constant: with_key("constants"),
    m.JumpTable: in_jump_table,
    m.JumpTableEntry: lambda entry: in_jump_table(m.JumpTable(kind="inline", entries=[entry])),
    m.CalledGlobal: with_key("called_globals"),
    m.MachineFunctionInfo: in_target_info,
    m.Mode: lambda mode: in_target_info(m.MachineFunctionInfo(mode=mode)),
    m.ArgumentInfo: in_arguments,
    m.Argument: lambda argument: in_arguments(m.ArgumentInfo(queue_ptr=argument)),
}
LOCATED = m.Instruction("OP", [m.Immediate(0)], debug_location=1)
CASES = {
    **{kind: strategy.map(in_instruction) for kind, strategy in s.OPERANDS.items()},
    **{kind: strategy.map(in_pointer) for kind, strategy in s.POINTERS.items()},
    **{kind: s.commented(kind).map(place) for kind, place in PLACES.items()},
    m.LowLevelType: s.types.map(lambda llt: in_instruction(m.Register("%0", type=llt))),
    m.MemoryOperand: s.memory_operands().map(in_memory),
    m.DILocation: s.locations(s.u32 | s.locations()).map(
        lambda location: in_block(m.Instruction("OP", debug_location=location))
    ),
    m.Instruction: st.builds(
        lambda instruction, in_bundle: in_body(
            m.Block(0, [m.Instruction("OP"), dataclasses.replace(instruction, in_bundle=in_bundle)])
        ),
        s.instructions,
        s.booleans,
    ),
    m.Comments: s.comments(";").map(lambda comments: in_body(m.Block(0, comments=comments))),
    m.Successor: s.successors.map(lambda edge: in_body(m.Block(0, successors=[edge]))),
    m.BlockLiveIn: s.block_liveins.map(lambda live: in_body(m.Block(0, liveins=[live]))),
    m.Block: s.blocks().map(in_body),
    m.Layout: st.builds(
        lambda old, padded, loose: m.Layout(old, padded, old and loose), *[s.booleans] * 3
    ).map(lambda layout: in_body(m.Block(0, [LOCATED], successors=[]), layout=layout)),
    m.Module: s.modules(s.bare_mappings(m.Function)),
}
"""For each class of the model, modules that hold a node of it."""


def failure(module):
    result = check_module(module, X86)
    if not result.ok:
        return result.mismatches[0]
    return mirtool.loads(checks.dumps(module, "canonical")) != module


@cache
def survivors(kind):
    """Run the property. The proof that it bites starts with the same examples."""
    examples = []

    @settings(max_examples=settings.default.max_examples // 2)
    @given(CASES[kind])
    def survives(module):
        assert not failure(module)
        examples.append(module)

    survives()
    return examples


def name_of(kind):
    return kind.__name__


@pytest.mark.parametrize("kind", CASES, ids=name_of)
def test_a_node_survives(kind):
    assert survivors(kind)


# Shrinking a whole module takes minutes, and the mismatch names the field anyway.
@settings(max_examples=settings.default.max_examples // 5, phases=[Phase.generate])
@given(s.modules(s.functions()))
def test_a_whole_module_survives(module):
    assert not failure(module)


def test_every_class_and_operand_kind_has_a_strategy():
    public = (getattr(m, name) for name in m.__all__)
    assert {each for each in public if isinstance(each, type)} == set(CASES)
    assert set(get_args(get_args(m.Operand)[0])) == set(s.OPERANDS)


def fields_of(kind):
    if issubclass(kind, BaseModel):
        return stored_fields(kind)
    return tuple(field.name for field in dataclasses.fields(kind) if field.compare)


def printed_fields(kind):
    """All but those that have a single value, and comments where there is no line for them."""
    tags = {"format_version"} if issubclass(kind, BaseModel) or kind is m.LowLevelType else {"kind"}
    if kind in (m.Argument, m.ForwardedArgument):
        tags.add("comments")
    return [name for name in fields_of(kind) if name not in tags]


def nodes(value, kind):
    if type(value) is kind:
        yield value
    elif isinstance(value, list | tuple):
        for item in value:
            yield from nodes(item, kind)
    elif isinstance(value, BaseModel) or dataclasses.is_dataclass(value):
        for name in fields_of(type(value)):
            yield from nodes(getattr(value, name), kind)


def blank_value(kind, name):
    """What a printer that ignores the field would seem to have been given."""
    if issubclass(kind, BaseModel):
        if not kind.model_fields[name].is_required():
            return kind.model_fields[name].get_default(call_default_factory=True)
    else:
        field = next(each for each in dataclasses.fields(kind) if each.name == name)
        if field.default is not dataclasses.MISSING:
            return field.default
    return getattr(next(nodes(survivors(kind)[0], kind)), name)


def printer_that_drops(kind, name):
    blank = blank_value(kind, name)

    def lossy(module, style):
        if style != "canonical":
            return dumps(module, style)
        copy = m.Module.model_validate_json(module.model_dump_json())  # It shares no operand.
        for node in nodes(copy, kind):
            object.__setattr__(node, name, blank)
        return dumps(copy, style)

    return lossy


@pytest.mark.parametrize("kind", CASES, ids=name_of)
def test_a_printer_that_drops_any_field_fails(kind, monkeypatch):
    examples, unnoticed = survivors(kind), []
    for name in printed_fields(kind):
        monkeypatch.setattr(checks, "dumps", printer_that_drops(kind, name))
        try:
            if not any(map(failure, examples)):  # A short run can miss a rare field.
                find(
                    CASES[kind],
                    failure,
                    settings=settings(max_examples=500, phases=[Phase.generate]),
                )
        except NoSuchExample:
            unnoticed.append(name)
    assert unnoticed == []
