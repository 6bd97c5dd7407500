"""Keeping `callSites` and `calledGlobals` right, since they name a call by its position."""

from collections.abc import Iterator
from contextlib import contextmanager

from mirtool.edit.comments import all_comments, leave_in_header
from mirtool.model import CalledGlobal, CallSite, Function, Instruction


def call_entries(function: Function) -> list[CallSite | CalledGlobal]:
    """The entries of `callSites` and `calledGlobals`."""
    return [*(function.call_sites or ()), *(function.called_globals or ())]


def instruction_at(function: Function, entry: CallSite | CalledGlobal) -> Instruction | None:
    """The call that an entry of `callSites` or `calledGlobals` is about, if it is there."""
    blocks = function.blocks
    if entry.bb < len(blocks) and entry.offset < len(blocks[entry.bb].instructions):
        return blocks[entry.bb].instructions[entry.offset]
    return None


@contextmanager
def following_calls(function: Function) -> Iterator[None]:
    """Wrap an edit. Afterwards each entry has its call's new position, or has gone with it."""
    entries = call_entries(function)
    calls = [(entry, call) for entry in entries if (call := instruction_at(function, entry))]
    yield
    if not calls:
        return
    places = {
        id(instruction): (position, offset)
        for position, block in enumerate(function.blocks)
        for offset, instruction in enumerate(block.instructions)
    }
    gone = set()
    for entry, call in calls:
        if id(call) in places:
            entry.bb, entry.offset = places[id(call)]
        else:
            gone.add(id(entry))
            leave_in_header(function, all_comments(entry))
    if function.call_sites:
        function.call_sites = [each for each in function.call_sites if id(each) not in gone]
    if function.called_globals:
        function.called_globals = [each for each in function.called_globals if id(each) not in gone]
