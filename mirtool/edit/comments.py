"""When an edit removes a line, its comments move to a line that stays."""

from collections.abc import Callable

from mirtool.model import Block, Comments, Function, Instruction
from mirtool.model.fields import NO_COMMENTS
from mirtool.model.mapping import YamlMapping, keys_of


def preceded(comments: Comments, lines: tuple[str, ...]) -> Comments:
    """The comments with some more lines above them."""
    return Comments((*lines, *comments.above), comments.trailing) if lines else comments


def leave_before(function: Function, block: Block | None, lines: tuple[str, ...]) -> None:
    """Put comment lines above a block's label, or at the end of the body."""
    if block is None:
        function.body_end_comments = (*lines, *function.body_end_comments)
    else:
        block.comments = preceded(block.comments, lines)


def filter_block(block: Block, goes: Callable[[Instruction], bool]) -> tuple[str, ...]:
    """Remove the instructions for which `goes` is true, and move their comments to the next one.

    It returns the comment lines that have no instruction left after them. If the head of a bundle
    goes, the next member becomes the head.
    """
    kept: list[Instruction] = []
    orphans: list[str] = []
    lost_head = False
    for instruction in block.instructions:
        if goes(instruction):
            orphans += instruction.comments.lines()
            lost_head = lost_head or not instruction.in_bundle
            continue
        instruction.comments = preceded(instruction.comments, tuple(orphans))
        instruction.in_bundle = instruction.in_bundle and not lost_head
        orphans, lost_head = [], False
        kept.append(instruction)
    block.instructions[:] = kept
    return tuple(orphans)


def drop_successors_line(block: Block) -> None:
    """Remove a block's `successors` line, so that llc infers them."""
    lines = block.successors_comments.lines()
    block.successors, block.successors_comments = None, NO_COMMENTS
    if block.liveins:
        block.liveins_comments = preceded(block.liveins_comments, lines)
    elif block.instructions:
        block.instructions[0].comments = preceded(block.instructions[0].comments, lines)
    elif lines:
        block.comments = Comments((*block.comments.above, *lines), block.comments.trailing)


def all_comments(value: object) -> tuple[str, ...]:
    """The comment lines anywhere inside a value of the header."""
    if isinstance(value, list):
        return tuple(line for entry in value for line in all_comments(entry))
    if not isinstance(value, YamlMapping):
        return ()
    own = (line for comments in value.comments.values() for line in comments.lines())
    inner = (line for field in keys_of(type(value)) for line in all_comments(getattr(value, field)))
    return (*own, *inner)


def drop_key(function: Function, mapping: YamlMapping, field: str) -> None:
    """Remove a key from one of a function's mappings. Its comments move to the next key."""
    keys = keys_of(type(mapping))
    lines = mapping.comments.pop(keys[field].name, NO_COMMENTS).lines()
    lines += all_comments(getattr(mapping, field))
    setattr(mapping, field, None)
    if not lines:
        return
    fields = list(keys)
    later = [each for each in fields[fields.index(field) :] if getattr(mapping, each) is not None]
    if later and not mapping.flow:
        name = keys[later[0]].name
        mapping.comments[name] = preceded(mapping.comments.get(name, NO_COMMENTS), lines)
    else:
        leave_in_header(function, lines)


def leave_in_header(function: Function, lines: tuple[str, ...]) -> None:
    """Put comment lines at the end of a function's header."""
    if lines:
        name = "body" if function.body is not None else "..."
        comments = function.comments.get(name, NO_COMMENTS)
        function.comments[name] = Comments((*comments.above, *lines), comments.trailing)
