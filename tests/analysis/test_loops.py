"""Loops, against their definition on random graphs."""

from hypothesis import given
from hypothesis import strategies as st

from mirtool.analysis import CFG, Dominators, Loops
from mirtool.model import Block, Function, Successor


def graph(successors):
    blocks = [Block(n, successors=[*map(Successor, each)]) for n, each in enumerate(successors)]
    return CFG(Function(name="f", body=blocks), lambda _: False)


def test_nested_loops():
    loops = Loops(graph([[1], [2, 5], [3], [2, 4], [1], []]))
    outer, inner = loops
    assert (outer.header, outer.blocks, outer.children) == (1, {1, 2, 3, 4}, [inner])
    assert (inner.header, inner.blocks, inner.parent) == (2, {2, 3}, outer)
    assert [loops.depth(block) for block in range(6)] == [0, 1, 2, 2, 1, 0]
    assert (loops.latches(outer), loops.exits(outer), loops.exits(inner)) == ([4], [5], [4])
    assert (loops.innermost(3), loops.innermost(5)) == (inner, None)


def test_a_loop_with_two_entries_is_irreducible():
    (loop,) = Loops(graph([[1, 2], [2], [1]]))
    assert (loop.entries, loop.is_reducible) == ([1, 2], False)


def reached(cfg, start):
    found, work = set(), [*cfg.successors[start]]
    while work:
        if (block := work.pop()) not in found:
            found.add(block)
            work += cfg.successors[block]
    return found


@given(st.lists(st.lists(st.integers(0, 7), max_size=3, unique=True), min_size=8, max_size=8))
def test_the_outermost_loops_are_the_strongly_connected_parts(successors):
    cfg = graph(successors)
    loops, reach = Loops(cfg), [reached(cfg, block) for block in range(8)]
    parts = {frozenset(b for b in reach[a] if a in reach[b]) for a in cfg.reachable} - {frozenset()}
    assert {loop.blocks for loop in loops if loop.depth == 1} == parts
    dominates = Dominators(cfg).dominates
    for loop in loops:
        assert loop.is_reducible == all(dominates(loop.header, block) for block in loop.blocks)
