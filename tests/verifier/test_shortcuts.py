"""The engine's shortcuts change no result, and a rule cannot be declared wrongly."""

from itertools import count

import pytest

import mirtool
from mirtool import MirtoolError, TargetOptions
from mirtool.checking import Checker
from mirtool.syntax import parse
from mirtool.target import load_target
from mirtool.verifier import engine, function_rule, instruction_rule, plan
from mirtool.verifier.plan import Plan
from mirtool.verifier.rules import all_rules

AARCH64 = TargetOptions(mtriple="aarch64")


@pytest.fixture(scope="module")
def modules(corpus):
    paths = [*sorted((corpus / "valid").glob("*.mir"))[::3], *(corpus / "invalid").glob("*.mir")]
    paths += (corpus / "field-reports").glob("*.mir")
    return [parse(path.read_text())[0] for path in paths]


def test_checking_every_instruction_with_every_rule_finds_the_same(modules, monkeypatch):
    quick = [mirtool.verify(module) for module in modules]
    numbers = count()
    monkeypatch.setattr(engine, "shape_of", lambda *_: (next(numbers),))
    monkeypatch.setattr(Plan, "function_rules", lambda plan, _: plan._function_rules)
    assert [mirtool.verify(module) for module in modules] == quick
    assert any(quick)


WAVES = """\
# RUN: llc -mtriple=amdgcn -mcpu={} -run-pass=none %s
# RUN: llc -mtriple=amdgcn -mcpu={} -run-pass=none %s
---
name: f
tracksRegLiveness: true
body: |
  bb.0:
    liveins: $sgpr0, $vgpr0
    {}
"""


@pytest.mark.parametrize("cpus", [("gfx802", "gfx700"), ("gfx700", "gfx802")])
@pytest.mark.parametrize(
    ("line", "code"),
    [
        (
            "$vgpr1 = V_ADD_F32_e64 0, 1042479491, 0, $sgpr0, 0, 0, implicit $mode, implicit $exec",
            "amdgpu-constant-bus",
        ),
        ("renamable $sgpr97 = COPY $sgpr0", "renamable-reserved-register"),
    ],
)
def test_run_lines_of_one_family_are_told_apart_by_rules_that_read_the_subtarget(cpus, line, code):
    text = WAVES.format(*cpus, line)
    module, together = Checker().check_text(text)
    alone = [mirtool.verify(module, TargetOptions(mcpu=cpu)) for cpu in cpus]
    first, second = (load_target("amdgcn").subtarget(cpu=cpu) for cpu in cpus)
    assert first.family is second.family
    assert sorted(map(len, alone)) == [0, 1]
    (found,) = together
    assert found.code == code
    assert found.message.endswith(f"under the RUN line at line {1 if alone[0] else 2})")


def test_a_rule_that_looks_at_the_function_sees_each_instruction(monkeypatch):
    @instruction_rule("COPY")
    def copy_in_g(context):
        if context.function.function.name == "g":
            yield context.finding("here")

    monkeypatch.setattr(plan, "rules_for", lambda _: [*all_rules(), copy_in_g])
    monkeypatch.setattr(engine, "plan_for", plan.plan_for.__wrapped__)
    text = "".join(f"---\nname: {name}\nbody: |\n  bb.0:\n    $x0 = COPY $x1\n" for name in "fg")
    found = mirtool.verify(mirtool.loads(text), AARCH64, select=["copy-in-g"])
    assert [each.function for each in found] == ["g"]


def test_when_is_asked_about_each_subtarget_s_own_description():
    @instruction_rule(when=lambda opcode: opcode.operands[0].register_class == "gr32")
    def narrow_base(context):
        yield context.finding("here")

    module = mirtool.loads("name: f\nbody: |\n  bb.0:\n    CLFLUSH $noreg, 1, $noreg, 0, $noreg\n")
    found = [
        mirtool.verify(module, TargetOptions(mtriple=triple), rules=[narrow_base])
        for triple in ("x86_64", "i386")
    ]
    assert [[each.code for each in diagnostics] for diagnostics in found] == [[], ["narrow-base"]]


@pytest.mark.parametrize(
    ("decorator", "message"),
    [
        (function_rule("frameinfo"), "no field 'frameinfo'; did you mean 'frame_info'?"),
        (function_rule(mirtool.model.Register), "give no topic"),
        (
            instruction_rule(needs="G_SMIN takes no pointer"),
            "did you mean 'G_SMIN takes no pointers'",
        ),
    ],
)
def test_a_topic_or_a_feature_that_does_not_exist_is_refused(decorator, message):
    with pytest.raises(MirtoolError, match=message):
        decorator(lambda context: ())


def test_no_built_in_rule_goes_by_the_number_of_a_version():
    anytime = function_rule()(lambda context: ())
    limited = [each for each in all_rules() if (each.since, each.until) != (0, anytime.until)]
    assert [each.code for each in limited] == []
