"""Dominance between the blocks of a control-flow graph."""

from mirtool.analysis.cfg import CFG


class Dominators:
    """The dominator tree. Blocks are known by position, as in the graph."""

    def __init__(self, cfg: CFG) -> None:
        self.immediate = _immediate_dominators(cfg)
        """Each reachable block's immediate dominator, parents first. The entry has none."""
        # Number the tree in preorder, so that a subtree is a range.
        self._size = dict.fromkeys(cfg.reachable, 1)
        for block, parent in reversed(self.immediate.items()):
            self._size[parent] += self._size[block]
        self._first = {0: 0}
        free = {0: 1}
        for block, parent in self.immediate.items():
            self._first[block] = free[parent]
            free[block] = free[parent] + 1
            free[parent] += self._size[block]

    def dominates(self, above: int, below: int) -> bool:
        """Whether every path from the entry to `below` meets `above`, in constant time.

        So a block dominates itself, and every block dominates an unreachable one.
        """
        if below not in self._size:
            return True
        if above not in self._size:
            return False
        return 0 <= self._first[below] - self._first[above] < self._size[above]


def _immediate_dominators(cfg: CFG) -> dict[int, int]:
    """Lengauer and Tarjan's algorithm, whose cost stays near linear on any graph."""
    tree = [(block, parent) for block, parent, entering in cfg.walk() if entering]
    number = {block: index for index, (block, _) in enumerate(tree)}
    forest = _Forest(len(tree))
    semi = forest.semi
    dominator = [0] * len(tree)
    waiting: list[list[int]] = [[] for _ in tree]
    for node in range(len(tree) - 1, 0, -1):
        block, parent = tree[node][0], number[tree[node][1]]
        for predecessor in cfg.predecessors[block]:
            if predecessor in number:
                semi[node] = min(semi[node], semi[forest.lowest(number[predecessor])])
        waiting[semi[node]].append(node)
        forest.ancestor[node] = parent
        while waiting[parent]:
            other = waiting[parent].pop()
            lowest = forest.lowest(other)
            dominator[other] = lowest if semi[lowest] < semi[other] else parent
    for node in range(1, len(tree)):
        if dominator[node] != semi[node]:
            dominator[node] = dominator[dominator[node]]
    return {tree[node][0]: tree[dominator[node]][0] for node in range(1, len(tree))}


class _Forest:
    """The processed part of the depth-first tree, with its paths compressed."""

    def __init__(self, size: int) -> None:
        self.semi = list(range(size))
        self.ancestor = [-1] * size
        self._label = list(range(size))

    def lowest(self, node: int) -> int:
        """The node with the least semidominator on the path from `node` up to its root."""
        ancestor, label = self.ancestor, self._label
        path = []
        step = node
        while ancestor[step] >= 0 and ancestor[ancestor[step]] >= 0:
            path.append(step)
            step = ancestor[step]
        for step in reversed(path):
            above = ancestor[step]
            if self.semi[label[above]] < self.semi[label[step]]:
                label[step] = label[above]
            ancestor[step] = ancestor[above]
        return label[node]
