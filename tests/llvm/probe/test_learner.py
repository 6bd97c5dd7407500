"""Finding rules and ranges in what the probe saw."""

from hypothesis import given
from hypothesis import strategies as st

from mirtool.llvm.probe.immediates import accepted_ranges
from mirtool.llvm.probe.learner import Learner

FACTS = st.frozensets(st.sampled_from(["os=a", "os=b", "has=x", "has=y", "has=z", "cpu=c"]))
TRIALS = sorted(
    {*range(-70, 70), *(s * (1 << n) + d for s in (1, -1) for n in range(35) for d in range(-8, 9))}
)


@given(st.dictionaries(FACTS, st.integers(0, 3), min_size=1))
def test_each_sample_gets_its_answer(answers):
    choice = Learner(answers).learn(answers.values())
    assert {facts: choice.pick(facts) for facts in answers} == answers


def test_a_cause_is_preferred_to_a_coincidence():
    samples = [{"cpu=new", "has=wide", "has=fast"}, {"cpu=old"}, {"cpu=old", "has=fast"}]
    choice = Learner(samples).learn([64, 32, 32])
    assert choice.pick({"cpu=old", "has=wide"}) == 64
    assert choice.pick({"cpu=new", "has=fast"}) == 32


def ranges_for(accepts):
    return accepted_ranges([value for value in TRIALS if accepts(value)], TRIALS)


def test_ranges_span_the_gaps_between_trials():
    assert ranges_for(lambda n: -2048 <= n < 2048) == [range(-2048, 2048)]
    assert ranges_for(lambda n: 0 <= n < 1024 and n % 4 == 0) == [range(0, 1021, 4)]
    assert ranges_for(lambda n: -32 <= n < 32 and n != 0) == [range(-32, 0), range(1, 32)]
    assert ranges_for(lambda n: n == 3) == [range(3, 4)]


def test_a_check_of_the_low_32_bits_means_the_small_values():
    assert ranges_for(lambda n: n % (1 << 32) in (0, 1, 2, 7)) == [range(3), range(7, 8)]


def test_no_limit_gives_no_ranges():
    assert ranges_for(lambda n: True) == []
    assert ranges_for(lambda n: n >= 0) == []
    assert ranges_for(lambda n: False) == []
