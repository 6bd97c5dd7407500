"""The small languages inside `.td` files: dags and conditions."""

import pytest

from mirtool.diagnostics import MirtoolError
from mirtool.tablegen.dag import Dag, parse_dag
from mirtool.target.conditions import UNKNOWN, all_of, any_of, has


def test_a_dag_keeps_its_names_numbers_and_bits():
    dag = parse_dag("(op:$all GPR:$a, -1, { 1, 1, 0 }, (none), ?:$b)")
    assert dag == Dag(
        "op",
        (Dag("GPR", name="a"), Dag(-1), Dag(6), Dag("none", ()), Dag("?", name="b")),
        "all",
    )
    assert parse_dag(str(dag)) == dag


@pytest.mark.parametrize("text", ["", "(add a", "a)", "()", ":$a"])
def test_a_broken_dag_is_an_error(text):
    with pytest.raises(MirtoolError, match="cannot read the TableGen value"):
        parse_dag(text)


def test_an_unknown_part_matters_only_if_the_rest_leaves_it_open():
    both, either = all_of([has("a"), UNKNOWN]), any_of([has("a"), UNKNOWN])
    assert [both.value({"a"}), both.value(set())] == [None, False]
    assert [either.value({"a"}), either.value(set())] == [True, None]
    assert (~UNKNOWN).value({"a"}) is None


def test_changes_name_each_way_to_meet_a_condition():
    condition = all_of([any_of([has("a"), has("b")]), ~has("c"), has("d")])
    assert list(condition.changes({"c", "d"})) == [("+a", "-c"), ("+b", "-c")]
