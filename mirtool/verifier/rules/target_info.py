"""The rule about `machineFunctionInfo` that several targets share."""

from collections.abc import Iterator

from mirtool.backends import backend_for
from mirtool.model.fields import Refers
from mirtool.model.references import header_references
from mirtool.rulekit.context import FunctionContext
from mirtool.rulekit.finding import Finding
from mirtool.rulekit.rule import Stage, function_rule


@function_rule("machine_function_info", stage=Stage.PARSER, needs_whole_body=False)
def wrong_info_register(context: FunctionContext) -> Iterator[Finding]:
    """A register in `machineFunctionInfo` is a physical one, of the class that its key is for.

    Bad (-mtriple=amdgcn):
        machineFunctionInfo:
          stackPtrOffsetReg: '$vgpr32'
        body: |
          bb.0:
    Good:
        machineFunctionInfo:
          stackPtrOffsetReg: '$sgpr32'
        body: |
          bb.0:
    """
    info, family = context.function.machine_function_info, context.family
    if info is None or family is None:
        return
    target = family.target.name
    for reference in header_references(info):
        if reference.key.refers is not Refers.PHYSICAL or reference.key.target not in (
            None,
            target,
        ):
            continue
        mapping, key, text = reference.mapping, reference.key.name, reference.text.strip()
        class_name = backend_for(target).state_class(info, reference)
        if not text.startswith("$"):
            message = f"'{key}' takes a physical register, with its '$', and not '{text}'"
            yield Finding(message, mapping, key, text or None)
        elif text != "$noreg" and text[1:] not in family.registers:
            known = (f"${name}" for name in family.registers)
            yield Finding.unknown(f"there is no register {text}", text, known, mapping, key)
        elif class_name and text[1:] not in family.classes[class_name].member_set:
            example = family.classes[class_name].members[0]
            message = f"{text} is not in {class_name}, as it must be here; ${example} is"
            yield Finding(message, mapping, key, text)
