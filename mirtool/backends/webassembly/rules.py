"""WebAssembly's own rules."""

from collections.abc import Iterator

from mirtool.rulekit.context import FunctionContext
from mirtool.rulekit.finding import Finding
from mirtool.rulekit.rule import Stage, function_rule

_VALUE_TYPES = (
    *("i32", "i64", "f32", "f64", "v16i8", "v8i16", "v4i32", "v2i64"),
    *("funcref", "externref", "exnref"),
)


@function_rule(
    "machine_function_info", stage=Stage.PARSER, target="WebAssembly", needs_whole_body=False
)
def unknown_value_type(context: FunctionContext) -> Iterator[Finding]:
    """WebAssembly's `params` and `results` list value types. llc crashes on any other word.

    Bad (-mtriple=wasm32):
        machineFunctionInfo:
          params: [ i8 ]
        body: |
          bb.0:
    Good:
        machineFunctionInfo:
          params: [ i32 ]
        body: |
          bb.0:
    """
    if info := context.function.machine_function_info:
        for key, names in ("params", info.params), ("results", info.results):
            for name in names or ():
                if name not in _VALUE_TYPES:
                    message = f"llc cannot read the type '{name}'; it has {', '.join(_VALUE_TYPES)}"
                    yield Finding(message, info, key, name)
