"""Testing two functions on boundary and random inputs."""

from typing import NamedTuple

from mirtool.interpreter.domain.evaluator import Evaluator
from mirtool.semantics.programs import Pair
from mirtool.semantics.proof.effort import Effort
from mirtool.semantics.proof.refinement import Comparison
from mirtool.semantics.proof.replay import Replay
from mirtool.semantics.proof.results import Proof, Verdict
from mirtool.semantics.samples import Hints, RandomSample

_STEPS_PER_SAMPLE = 50
"""Where runs are longer than this on average, fewer of them are made."""


class Tested(NamedTuple):
    """What testing has shown."""

    samples: int
    """The number of samples on which the function before had a defined output."""
    finding: Proof | None
    """A wrong value if there is one, or else more poison."""


def run_tests(pair: Pair, effort: Effort, only_path: Comparison | None) -> Tested:
    """Test a pair. If it has an `only_path`, all samples are computed at once, which is faster."""
    hints = Hints.of(pair.before)
    samples = [RandomSample(hints, effort.seed, number) for number in range(effort.samples)]
    return _at_once(pair, samples, only_path) if only_path else _one_by_one(pair, samples)


def _at_once(pair: Pair, samples: list[RandomSample], path: Comparison) -> Tested:
    evaluator = Evaluator(samples)
    faulty = evaluator.where_certain(path.is_wrong) or evaluator.where_certain(path.is_fault)
    finding = Replay(pair, samples[faulty[0]]).finding() if faulty else None
    return Tested(len(evaluator.where_certain(path.shows_something)), finding)


def _one_by_one(pair: Pair, samples: list[RandomSample]) -> Tested:
    count, steps, poison = 0, 0, None
    for sample in samples:
        replay = Replay(pair, sample)
        count += replay.evaluator.is_certain(replay.comparison.shows_something)
        finding = replay.finding()
        if finding and finding.verdict is not Verdict.MORE_POISON:
            return Tested(count, finding)
        poison = poison or finding
        steps += len(replay.comparison.before.steps)
        if steps > _STEPS_PER_SAMPLE * len(samples):
            break
    return Tested(count, poison)
