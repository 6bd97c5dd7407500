"""`mirtool.records.dataclass` makes the classes that the standard decorator makes."""

import copy
import dataclasses
import inspect
import pickle
from dataclasses import KW_ONLY, field

import pytest

from mirtool import records
from mirtool.model import Register

OPTIONS = [{}, {"frozen": True}, {"frozen": True, "slots": True}, {"eq": False}, {"kw_only": True}]


def behaviour(decorate):
    @decorate
    class Base:
        a: int
        _: KW_ONLY
        note: str = field(default="", compare=False, repr=False)

    @decorate
    class Sample(Base):
        b: tuple = field(default_factory=tuple)
        table: dict = field(default_factory=dict, hash=False)
        c: int = field(default=3, init=False)

    def attempt(action):
        try:
            return repr(action())
        except (TypeError, AttributeError) as error:
            return type(error)

    one = Sample(a=1, note="x")
    return [
        [(each.name, each.kind) for each in inspect.signature(Sample).parameters.values()],
        Sample.__match_args__,
        dataclasses.asdict(copy.deepcopy(one)),
        (one == Sample(a=1), one == Sample(a=2), one == Base(a=1)),
        *map(attempt, (Sample, lambda: Sample(1, (2,)), lambda: hash(one) == hash(Sample(a=1)))),
        *map(attempt, (lambda: dataclasses.replace(one, b=(1,)), lambda: setattr(one, "a", 2))),
    ]


@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_it_agrees_with_the_standard_decorator(options):
    assert behaviour(records.dataclass(**options)) == behaviour(dataclasses.dataclass(**options))


def test_a_frozen_object_survives_pickling():
    register = Register("%0", killed=True)
    assert pickle.loads(pickle.dumps(register)) == register
