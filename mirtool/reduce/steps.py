"""The steps of a reduction, in the order in which they run."""

from collections.abc import Callable, Iterator
from functools import partial

from mirtool import edit
from mirtool.ir import IRIndex
from mirtool.lit import read_script
from mirtool.model import Function, Module
from mirtool.model.fields import NO_COMMENTS
from mirtool.model.mapping import YamlMapping, keys_of
from mirtool.reduce import control_flow, details, instructions, values
from mirtool.reduce.ir_bodies import IR_STEPS
from mirtool.reduce.step import Candidate, Cut, Step, cuts, function_cuts, in_bulk, whole

_IR_SETTINGS = ("source_filename", "asm", "datalayout", "triple")


def _remove_functions(candidate: Candidate, chunk: slice) -> None:
    module = candidate.module
    del module.functions[chunk]
    edit.extract(module, [function.name for function in module.functions])


def _drop_comments(module: Module) -> None:
    """Keep only lit's directives, which name the target and reproduce the fault."""
    directives = read_script(module.source.text if module.source else "").directives
    module.comments = [f"# {each.keyword} {each.value.text}".rstrip() for each in directives]
    module.end_comments = []
    for function in module.functions:
        _drop_header_comments(function)
        function.body_end_comments = ()
        for block in function.blocks:
            block.comments = block.successors_comments = block.liveins_comments = NO_COMMENTS
            for instruction in block.instructions:
                instruction.comments = NO_COMMENTS


def _drop_header_comments(value: object) -> None:
    if isinstance(value, YamlMapping):
        value.comments = {}
        value = [getattr(value, field) for field in keys_of(type(value))]
    for inner in value if isinstance(value, list) else ():
        _drop_header_comments(inner)


def _stub_ir(module: Module) -> None:
    for function in module.functions:
        edit.drop_ir_references(function, module)
    edit.stub_ir(module)


def _drop_ir(module: Module) -> None:
    module.ir = None


def _drop_ir_comments(module: Module) -> None:
    lines = (module.ir or "").splitlines(keepends=True)
    module.ir = module.ir and "".join(line for line in lines if line.lstrip()[:1] not in ("", ";"))


def _ir_settings(candidate: Candidate) -> Iterator[Cut]:
    return (partial(edit.drop_settings, candidate.module, [name]) for name in _IR_SETTINGS)


def _attribute_names(candidate: Candidate) -> list[str]:
    index = IRIndex(candidate.module.ir)
    functions = (index.function_for(function.name) for function in candidate.module.functions)
    return sorted({name for function in functions if function for name in function.attributes})


def _remove_attributes(candidate: Candidate, chunk: slice) -> None:
    kept = _attribute_names(candidate)
    del kept[chunk]
    edit.drop_attributes(candidate.module, kept)


def _each_function(name: str, change: Callable[[Function], None]) -> Step:
    return function_cuts(name, lambda function, _: [partial(change, function)])


COARSE_STEPS = (
    whole("comments", _drop_comments),
    Step("functions", lambda candidate: len(candidate.module.functions), _remove_functions),
    whole("debug information", edit.drop_debug_info),
    whole("metadata", edit.drop_metadata),
    whole("IR bodies", _stub_ir),
    _each_function("register table", edit.drop_register_table),
    in_bulk("blocks", lambda function: function.blocks, control_flow.remove_blocks),
    in_bulk("instructions", Function.instructions, control_flow.remove_instructions),
    whole("unused IR", edit.prune_ir),
    whole("IR", _drop_ir),
)
"""Few calls, which remove much. They run to a fixed point before the others start."""

FINE_STEPS = (
    in_bulk("blocks", lambda function: function.blocks[1:], control_flow.bypass_blocks),
    in_bulk("blocks", lambda function: function.blocks[1:], control_flow.merge_blocks),
    *(in_bulk("operations", values.find_operations, each) for each in values.REPLACEMENTS),
    function_cuts("unused entries", details.unused_entries),
    function_cuts("defaults", lambda *where: [partial(edit.drop_inferred, *where)]),
    function_cuts("operands", details.operands),
    in_bulk("stubs", instructions.find_stubs, instructions.undefine),
    function_cuts("flags", details.flags),
    function_cuts("memory operands", details.memory_details),
    function_cuts("block attributes", details.block_attributes),
    _each_function("probabilities", edit.drop_probabilities),
    function_cuts("keys", details.keys),
    whole("IR bodies", edit.stub_ir),
    *IR_STEPS,
    whole("signatures", edit.drop_signatures),
    whole("module flags", edit.drop_module_flags),
    whole("attributes", edit.drop_attributes),
    Step("attributes", lambda candidate: len(_attribute_names(candidate)), _remove_attributes),
    cuts("IR settings", _ir_settings),
    whole("comments", _drop_ir_comments),
    _each_function("gaps in the numbering", edit.renumber),
)
