"""Rules about references to the globals, blocks and values of the embedded IR."""

from collections.abc import Iterable, Iterator

from mirtool import model
from mirtool.ir import IRFunction
from mirtool.model.names import escape, quote
from mirtool.rulekit.context import FunctionContext
from mirtool.rulekit.finding import Finding, Node
from mirtool.rulekit.rule import Stage, function_rule


def _missing(
    what: str, prefix: str, name: str | int, known: Iterable[str | int], node: Node
) -> Finding:
    text = prefix + quote(name)
    names = (
        prefix + quote(each) for each in known if isinstance(each, str) and isinstance(name, str)
    )
    return Finding.unknown(f"{what} {text}", text, names, node)


@function_rule(model.GlobalRef, stage=Stage.PARSER, needs_whole_body=False)
def undefined_global(context: FunctionContext) -> Iterator[Finding]:
    """`@name` must be declared in the file's LLVM IR. A symbol with no IR is written `&name`.

    Bad:
        BL @memcpy
    Good:
        BL &memcpy
    """
    known = context.module_ir.globals
    for instruction, operand in context.survey.others.get(model.GlobalRef, ()):
        if not context.has_global(operand.name):
            yield _missing("the LLVM IR has no global", "@", operand.name, known, instruction)


@function_rule("labelled", model.BlockAddress, stage=Stage.PARSER, needs_whole_body=False)
def undefined_ir_block(context: FunctionContext) -> Iterator[Finding]:
    """A label's name, and `%ir-block.name`, must be a block of the function in the LLVM IR.

    Without IR, llc makes up a function with one block, `entry`.

    Bad:
        bb.0.start:
    Good:
        bb.0.entry:
    """
    for block in context.survey.labelled:
        labels = block.name or None, block.ir_block, block.ir_block_address_taken
        if labels == (None, None, None) or not (ir := context.ir):
            continue
        for prefix, name in zip(("", "%ir-block.", "%ir-block."), labels, strict=True):
            if name is not None and name not in ir.blocks and ir.is_readable:
                yield _missing("the function's IR has no block", prefix, name, ir.blocks, block)
    for instruction, address in context.survey.others.get(model.BlockAddress, ()):
        owner = _ir_function(context, address.function)
        if owner is None:
            message = f"@{quote(address.function)} is not a function of the LLVM IR"
            yield Finding(message, instruction, address)
        elif address.block not in owner.blocks and owner.is_readable:
            what = f"@{quote(address.function)} has no block"
            yield _missing(what, "%ir-block.", address.block, owner.blocks, instruction)


def _ir_function(context: FunctionContext, name: str | int) -> IRFunction | None:
    ir = context.module_ir
    return context.ir if ir.text is None and context.has_global(name) else ir.function(name)


@function_rule("stack", model.IRValue, stage=Stage.PARSER, needs_whole_body=False)
def undefined_ir_value(context: FunctionContext) -> Iterator[Finding]:
    """`%ir.name` must be a pointer in the function's LLVM IR, and a stack object's name an alloca.

    Bad:
        $x0 = LDRXui $x1, 0 :: (load (s64) from %ir.p)
    Good:
        $x0 = LDRXui $x1, 0 :: (load (s64))
    """
    pointers = context.survey.others.get(model.IRValue, ())
    slots = [slot for slot in context.function.stack or () if slot.name]
    ir = context.ir if pointers or slots else None
    if ir is None:
        return
    for instruction, pointer in pointers:
        value = ir.values.get(pointer.name)
        if value is None and ir.is_readable:
            what = "the function's IR has no value"
            yield _missing(what, "%ir.", pointer.name, ir.values, instruction)
        elif value is not None and value.is_pointer is False and ir.is_readable:
            text = f"%ir.{quote(pointer.name)}"
            yield Finding(f"{text} is not a pointer", instruction, text=text)
    for slot in slots:
        value = ir.values.get(escape(slot.name or ""))
        if (value is None or not value.is_alloca) and ir.is_readable:
            known = (str(name) for name, each in ir.values.items() if each.is_alloca)
            message = f"the function's IR has no alloca named '{slot.name}'"
            yield Finding.unknown(message, slot.name or "", known, slot, "name")


@function_rule("labelled")
def block_address_not_taken(context: FunctionContext) -> Iterator[Finding]:
    """`ir-block-address-taken` needs a `blockaddress` of that block, in the IR or in an operand.

    Bad:
        bb.0 (ir-block-address-taken %ir-block.entry):
    Good:
        bb.0 (machine-block-address-taken):
    """
    for block in context.survey.labelled:
        name = block.ir_block_address_taken
        if name is None or not context.ir or name not in context.ir.blocks:
            continue
        wanted = escape(context.function.name), name
        in_operands = (
            isinstance(operand, model.BlockAddress) and (operand.function, operand.block) == wanted
            for function in context.module.functions
            for instruction in function.instructions()
            for operand in instruction.operands
        )
        if not context.ir.blocks[name].address_taken and not any(in_operands):
            message = f"no blockaddress names %ir-block.{quote(name)}"
            yield Finding(message, block, text="ir-block-address-taken")
