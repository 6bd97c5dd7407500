"""The delta passes, in the order in which they run."""

from collections.abc import Callable, Iterator
from functools import partial

from mirtool import edit
from mirtool.edit.stripping import drop_all_ir_references, drop_ir
from mirtool.ir import index_of, pruning
from mirtool.lit import read_script
from mirtool.model import Function, Module
from mirtool.model.fields import NO_COMMENTS
from mirtool.model.mapping import YamlMapping, nested_mappings
from mirtool.reduce import control_flow, details, instructions, values
from mirtool.reduce.ir_bodies import IR_PASSES
from mirtool.reduce.passes import Candidate, Cut, DeltaPass, cuts, function_cuts, in_bulk, whole


def _remove_functions(candidate: Candidate, chunk: slice) -> None:
    module = candidate.module
    del module.functions[chunk]
    edit.extract(module, [function.name for function in module.functions])


def _drop_comments(module: Module) -> None:
    """Keep only lit's directives, which name the target and reproduce the fault."""
    directives = read_script(module.lit_text).directives
    module.comments = [f"# {each.keyword} {each.value.text}".rstrip() for each in directives]
    module.end_comments = []
    for function in module.functions:
        _drop_header_comments(function)
        function.body_end_comments = ()
        for block in function.blocks:
            block.comments = block.successors_comments = block.liveins_comments = NO_COMMENTS
            for instruction in block.instructions:
                instruction.comments = NO_COMMENTS


def _drop_header_comments(mapping: YamlMapping) -> None:
    mapping.comments = {}
    for inner in nested_mappings(mapping):
        _drop_header_comments(inner)


def _stub_ir(module: Module) -> None:
    drop_all_ir_references(module)
    edit.stub_ir(module)


def _ir_settings(candidate: Candidate) -> Iterator[Cut]:
    return (partial(edit.drop_settings, candidate.module, [name]) for name in pruning.SETTINGS)


def _attribute_names(candidate: Candidate) -> list[str]:
    index = index_of(candidate.module.ir)
    functions = (index.function_for(function.name) for function in candidate.module.functions)
    return sorted({name for function in functions if function for name in function.attributes})


def _remove_attributes(candidate: Candidate, chunk: slice) -> None:
    kept = _attribute_names(candidate)
    del kept[chunk]
    edit.drop_attributes(candidate.module, kept)


def _each_function(name: str, change: Callable[[Function], None]) -> DeltaPass:
    return function_cuts(name, lambda function, _: [partial(change, function)])


COARSE_PASSES = (
    whole("comments", _drop_comments),
    DeltaPass("functions", lambda candidate: len(candidate.module.functions), _remove_functions),
    whole("debug information", edit.drop_debug_info),
    whole("metadata", edit.drop_metadata),
    whole("IR bodies", _stub_ir),
    _each_function("register table", edit.drop_register_table),
    in_bulk("blocks", lambda function: function.blocks, control_flow.remove_blocks),
    in_bulk("instructions", Function.instructions, control_flow.remove_instructions),
    whole("unused IR", edit.prune_ir),
    whole("IR", drop_ir),
)
"""These remove much in few calls, so they run to a fixed point before the others start."""

FINE_PASSES = (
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
    *IR_PASSES,
    whole("signatures", edit.drop_signatures),
    whole("module flags", edit.drop_module_flags),
    whole("attributes", edit.drop_attributes),
    DeltaPass("attributes", lambda candidate: len(_attribute_names(candidate)), _remove_attributes),
    cuts("IR settings", _ir_settings),
    whole("comments", pruning.drop_comments),
    _each_function("gaps in the numbering", edit.renumber),
)
