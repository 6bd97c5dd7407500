"""Rules about the head of a bundle, which represents the whole bundle."""

from collections.abc import Iterator
from itertools import pairwise

from mirtool.backends.exits import target_of
from mirtool.rulekit.context import FunctionContext
from mirtool.rulekit.finding import Finding
from mirtool.rulekit.rule import Stage, function_rule
from mirtool.target import OpcodeFlag


@function_rule("has_bundles", stage=Stage.PARSER)
def memory_before_brace(context: FunctionContext) -> Iterator[Finding]:
    """llc cannot read the `{` of a bundle after a memory operand, although it prints one there.
    From LLVM 22 it can if the instruction is BUNDLE.

    Bad:
        $x0 = LDRXui $x1, 0 :: (load (s64)) {
          $x2 = ADDXri $x1, 8, 0
        }
    Good:
        BUNDLE {
          $x0 = LDRXui $x1, 0 :: (load (s64))
          $x2 = ADDXri $x1, 8, 0
        }
    """
    for block in context.blocks:
        for head, member in pairwise(block.instructions):
            if member.in_bundle and head.memory and not head.in_bundle:
                if head.opcode != "BUNDLE" or not context.dialect.has(
                    "BUNDLE can have memory operands"
                ):
                    message = f"{context.dialect.name} cannot read '{{' after a memory operand here"
                    yield Finding(f"{message}; keep those inside the braces", head, text="::")


@function_rule("BUNDLE")
def impossible_bundle_memory(context: FunctionContext) -> Iterator[Finding]:
    """A memory operand of BUNDLE loads or stores only if a member can.

    Bad:
        BUNDLE :: (store (s64)) {
          $x0 = LDRXui $x1, 0
        }
    Good:
        BUNDLE :: (load (s64)) {
          $x0 = LDRXui $x1, 0
        }
    """
    if not context.knows_all_opcodes:
        return
    for position in range(len(context.function.blocks)):
        for head, flags in context.bundles(position):
            if head.opcode != "BUNDLE":
                continue
            if any(each.load for each in head.memory) and not flags & OpcodeFlag.MAY_LOAD:
                yield Finding("no member of the bundle can load", head, text="load")
            elif any(each.store for each in head.memory) and not flags & OpcodeFlag.MAY_STORE:
                yield Finding("no member of the bundle can store", head, text="store")


@function_rule("has_bundles")
def generic_bundle_branches(context: FunctionContext) -> Iterator[Finding]:
    """A generic instruction cannot head a bundle that contains a direct branch. llc takes the head
    for the branch, and expects a block among its operands.

    Bad:
        bb.0:
          %0:_(s1) = G_IMPLICIT_DEF {
            G_BRCOND internal %0, %bb.1
          }
        bb.1:
    Good:
        bb.0:
          %0:_(s1) = G_IMPLICIT_DEF
          G_BRCOND %0, %bb.1
        bb.1:
    """
    for position in range(len(context.blocks)):
        for head, flags in context.bundles(position):
            if flags & OpcodeFlag.BRANCH and not flags & OpcodeFlag.INDIRECT_BRANCH:
                own = context.flags(head)
                if own & OpcodeFlag.PRE_ISEL and not (own & OpcodeFlag.BRANCH or target_of(head)):
                    yield Finding(f"{head.opcode} cannot lead a bundle that holds a branch", head)
