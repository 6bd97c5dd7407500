"""What the machine functions need of the embedded IR. `mirtool.ir.pruning` drops the rest."""

from collections.abc import Iterable, Iterator

from mirtool.ir import index_of, pruning
from mirtool.ir.text import Reference, references
from mirtool.ir.tokens import Name
from mirtool.model import BlockAddress, Function, IRValue, Module
from mirtool.model.fields import Refers
from mirtool.model.names import escape
from mirtool.model.references import header_references
from mirtool.syntax import format_instruction


def extract(module: Module, names: Iterable[str]) -> None:
    """Keep only the machine functions of those names, and the IR that they need."""
    wanted = {module.function(name).name for name in names}
    module.functions = [function for function in module.functions if function.name in wanted]
    pruning.keep_definitions(module, {*map(escape, wanted), *_with_needed_bodies(module)})
    prune_ir(module)


def prune_ir(module: Module) -> None:
    """Drop the globals, types, attribute groups and metadata that no machine function reaches."""
    if module.ir is not None:
        roots = [*_machine_references(module)]
        roots += (("@", escape(function.name)) for function in module.functions)
        roots += (("@", name) for name in _taking_block_addresses(module))
        pruning.drop_unreachable(module, roots)


def prune_metadata(module: Module) -> None:
    """Drop the metadata that is no longer used, but no function, variable or type."""
    if module.ir is not None:
        pruning.drop_unreachable(module, _machine_references(module), keep_globals=True)


def globals_in_use(module: Module) -> set[Name]:
    """The globals that the machine functions refer to."""
    return {name for sigil, name in _machine_references(module) if sigil == "@"}


def _machine_references(module: Module) -> Iterator[Reference]:
    """The globals and metadata that the machine functions name, in bodies and headers."""
    for function in module.functions:
        for instruction in function.instructions():
            yield from references(format_instruction(instruction))
        for _, _, key, text in header_references(function):
            if key.refers is Refers.GLOBAL:
                yield "@", escape(text)
            elif key.refers in (Refers.METADATA, Refers.IR):
                yield from references(text)


def local_references(function: Function) -> set[Name]:
    """The blocks and values of its IR function that a machine function names."""
    in_header = (each for each in header_references(function) if each.key.refers is Refers.IR_VALUE)
    names: set[Name | None] = {escape(each.text) for each in in_header}
    for block in function.blocks:
        names.update((block.name, block.ir_block, block.ir_block_address_taken))
        for instruction in block.instructions:
            pointers = (memory.pointer for memory in instruction.memory)
            names.update(pointer.name for pointer in pointers if isinstance(pointer, IRValue))
    return {name for name in names if name is not None}


def _taking_block_addresses(module: Module) -> set[Name]:
    """The globals that contain a `blockaddress` into a function with an address-taken block.

    llc refuses `ir-block-address-taken` unless the IR really takes the address.
    """
    index = index_of(module.ir)
    takers = [each for each in index.entities if "blockaddress" in index.code_of(each)]
    wanted = {
        ("@", escape(function.name))
        for function in module.functions
        if any(block.ir_block_address_taken is not None for block in function.blocks)
    }
    return {each.name for each in takers if wanted.intersection(references(index.text_of(each)))}


def _with_needed_bodies(module: Module) -> set[Name]:
    """The IR functions whose body must stay, and the variables whose initializer must."""
    index = index_of(module.ir)
    needed = {*index.address_taken, *_taking_block_addresses(module)}
    for function in module.functions:
        ir = index.function_for(function.name)
        if ir and not local_references(function) <= set(ir.arguments):
            needed.add(escape(function.name))
        for instruction in function.instructions():
            # llc prints an address in place of a variable or a scope that no IR refers to.
            if instruction.is_debug or instruction.debug_location is not None:
                needed.add(escape(function.name))
            needed.update(
                op.function for op in instruction.operands if isinstance(op, BlockAddress)
            )
    return needed


def stub_ir(module: Module) -> None:
    """Empty the IR functions into which nothing refers, and drop the variables' initializers."""
    pruning.keep_bodies(module, _with_needed_bodies(module))
    prune_ir(module)


def drop_signatures(module: Module) -> None:
    """Make `void()` of each function whose arguments and body nothing refers to."""
    needed = _with_needed_bodies(module)
    needed.update(escape(each.name) for each in module.functions if local_references(each))
    pruning.keep_signatures(module, needed)
    prune_ir(module)
