"""Branch probabilities, as llc works them out."""

from mirtool.model.body import Successor

CERTAIN = 1 << 31
"""A probability of one."""
_UNKNOWN = (1 << 32) - 1


def probabilities(successors: list[Successor]) -> list[int]:
    """The probabilities that llc derives from the written weights, as fractions of `CERTAIN`."""
    weights = [successor.probability or 0 for successor in successors]
    if unknown := weights.count(_UNKNOWN):
        rest = CERTAIN - sum(weight for weight in weights if weight != _UNKNOWN)
        weights = [max(rest, 0) // unknown if each == _UNKNOWN else each for each in weights]
        if rest >= 0:
            return weights
    if not any(weights):
        weights = [1] * len(weights)
    total = sum(weights)
    return [(weight * CERTAIN + total // 2) // total for weight in weights]
