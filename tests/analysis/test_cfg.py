from hypothesis import given
from hypothesis import strategies as st

from mirtool.analysis import CFG, DefUse, Dominators
from mirtool.model import Block, BlockRef, Function, Instruction, Register, Successor


def graph(*blocks):
    return CFG(Function(name="f", body=list(blocks)), {"JMP", "RET"}.__contains__)


def from_edges(edges):
    return graph(*(Block(n, successors=list(map(Successor, to))) for n, to in enumerate(edges)))


def test_inferred_successors():
    cfg = graph(
        Block(5, [Instruction("JCC", [BlockRef(9)]), Instruction("JCC", [BlockRef(77)])]),
        Block(7, [Instruction("PHI", [BlockRef(5)]), Instruction("RET"), Instruction("DBG_VALUE")]),
        Block(9, [Instruction("BUNDLE"), Instruction("JMP", [BlockRef(5)], in_bundle=True)]),
        Block(1),
        Block(2, [Instruction("JMP", [BlockRef(5)])], successors=[]),
    )
    assert cfg.successors == [[2, 1], [], [], [4], []]
    assert cfg.predecessors == [[], [0], [0], [], [3]]
    assert cfg.reachable == {0, 1, 2}


def reached_without(edges, removed):
    seen, stack = set(), [0]
    while stack:
        if (block := stack.pop()) != removed and block not in seen:
            seen.add(block)
            stack += edges[block]
    return seen


@given(st.lists(st.lists(st.integers(0, 8), min_size=1, max_size=3), min_size=9, max_size=9))
def test_dominance_is_as_defined(edges):
    dominators = Dominators(from_edges(edges))
    for above in range(9):
        escaping = reached_without(edges, above)
        assert {below for below in range(9) if not dominators.dominates(above, below)} == escaping


def test_a_long_chain_needs_no_recursion():
    cfg = from_edges([[n + 1, 0] for n in range(5000)] + [[]])
    assert cfg.reverse_post_order == list(range(5001))
    assert Dominators(cfg).immediate[5000] == 4999


def test_def_use():
    first = Instruction("COPY", [Register("%0", True), Register("$x0")])
    add = Instruction("ADD", [Register("%1", True), Register("%0"), Register("%0")])
    again = Instruction("COPY", [Register("%1", True), Register("%0")])
    chains = DefUse(Function(name="f", body=[Block(0, [first, add, again])]))
    assert chains.definition("%0") is first
    assert chains.definition("%1") is None
    assert chains.users("%0") == [add, again]
    assert [site.operand for site in chains.uses["%0"]] == [1, 2, 1]
