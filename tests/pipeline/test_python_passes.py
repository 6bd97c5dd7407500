import operator
import runpy
import time
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import example, given, strategies

from mirtool.diagnostics import MirtoolError
from mirtool.edit import Builder, Editor
from mirtool.pipeline import (
    GiveUp,
    Legality,
    Outcome,
    PipelineOptions,
    Property,
    intrinsic_legalizer,
    intrinsic_name,
    machine_pass,
    run_pipeline,
)
from mirtool.syntax import loads

EXAMPLES = Path(__file__).parents[2] / "examples"
MIR = """\
# RUN: llc -mtriple=aarch64 %s
---
name: f
tracksRegLiveness: true
body: |
  bb.0:
    liveins: $w0
    %10:_(s32) = COPY $w0
    ; reverse the bits
    %20:_(s32) = G_INTRINSIC intrinsic(@llvm.aarch64.cls), %10
    $w0 = COPY %20
    RET_ReallyLR implicit $w0
...
---
name: other
body: |
  bb.0:
    RET_ReallyLR
...
"""
INTRINSIC_LINE = 10


def run(llc, plugin, *passes, text=MIR, **options):
    options = PipelineOptions(passes=passes, **options)
    return run_pipeline(text, options, llc=llc, plugins=[plugin], keep_text=True)


def on_f(edit, **contract):
    return machine_pass("mine", **contract)(lambda f, _: edit(f) if f.name == "f" else None)


def insert(text):
    return lambda function: Editor(function).insert(function.blocks[0], 1, text)


def test_a_pass_runs_between_llcs_and_its_edit_is_compiled(each_llc):
    plugin = on_f(insert("$w1 = COPY %0"), requires=[Property.LEGALIZED])
    result = run(each_llc, plugin, "legalizer", "mine", "regbankselect")
    assert result.ok
    mine = result.stages[2].functions
    assert (mine["f"].outcome, mine["other"].outcome) == (Outcome.CHANGED, Outcome.UNCHANGED)
    assert "$w1 = COPY %0(s32)" in result.output


def give_up(function):
    raise GiveUp("too hard", function.blocks[0].instructions[1])


@pytest.mark.parametrize(
    ("plugin", "outcome", "message"),
    [
        (on_f(print, requires=["selected"]), Outcome.REFUSED, "it lacks selected"),
        (on_f(insert("%10:_(s32) = COPY $w0")), Outcome.BROKEN, "lost isSSA"),
        (on_f(id, sets=["noVRegs"]), Outcome.BROKEN, "must set noVRegs"),
        (on_f(insert("%5:_(s64) = G_ADD %10, %10")), Outcome.BROKEN, "s64"),
        (on_f(lambda f: 1 / 0), Outcome.ERROR, "test_python_passes.py:"),
        (on_f(lambda f: f.blocks[0].instructions.append(5)), Outcome.ERROR, "AttributeError"),
        (on_f(give_up), Outcome.ERROR, "too hard: %20:_(s32) = G_INTRINSIC"),
    ],
)
def test_the_pass_that_broke_a_function_is_named(llc, plugin, outcome, message):
    stage, name, failure = run(llc, plugin, "mine", "legalizer", global_isel_abort=1).failures[0]
    assert (stage.name, name, failure.outcome) == ("mine", "f", outcome)
    assert message in failure.message


def test_a_pass_may_clear_what_it_says_and_keeps_comments(llc):
    result = run(llc, on_f(insert("%10:_(s32) = COPY $w0"), clears=["isSSA"]), "mine")
    assert result.ok
    assert Property.IS_SSA not in result.stages[1].functions["f"].properties
    assert "; reverse the bits" in result.output


def test_python_passes_are_verified_without_llc_and_the_others_ask_for_it(monkeypatch):
    monkeypatch.setenv("PATH", "")
    result = run(None, on_f(insert("%5:_(s64) = G_ADD %10, %10")), "mine")
    ((stage, name, failure),) = result.failures
    assert (result.llc, stage.name, name, failure.outcome) == ((), "mine", "f", Outcome.BROKEN)
    assert "G_ADD" in stage.text.split("\n")[failure.diagnostics[0].line - 1]
    assert [each.name for each in loads(result.output).functions] == ["other"]
    with pytest.raises(MirtoolError, match="llc is not on PATH; install it"):
        run(None, on_f(id), "mine", "legalizer")


def test_a_pass_takes_its_place_in_the_real_pipeline(llc):
    result = run(
        llc, on_f(id, after="legalizer"), start_after="localizer", stop_after="regbankselect"
    )
    names = [stage.name for stage in result.stages]
    assert result.ok
    assert names[names.index("mine") - 1] == "legalizer"


@pytest.mark.parametrize("place", [{}, {"after": "legalizr"}])
def test_a_pass_without_a_place_is_an_error(llc, place):
    with pytest.raises(MirtoolError, match=r"mine (needs a|has no) place"):
        run(llc, on_f(id, **place), start_after="localizer", stop_after="regbankselect")


def replacing(table):
    """A hook that turns one intrinsic into another, or into an opcode, or gives an answer."""

    def hook(instruction, builder):
        new = table.get(intrinsic_name(instruction))
        if not isinstance(new, str):
            return new
        builder.editor.erase(instruction)
        if new.startswith("llvm."):
            builder.intrinsic(new, instruction.defs, instruction.uses)
        else:
            builder.build(new, instruction.defs, instruction.uses)
        return Legality.LEGALIZED

    return intrinsic_legalizer(hook)


CLS, OTHER = "llvm.aarch64.cls", "llvm.aarch64.frint32x"


def test_new_intrinsics_are_legalized_in_turn(llc):
    result = run(llc, replacing({CLS: OTHER, OTHER: "G_BITREVERSE"}), "legalizer")
    assert [stage.name for stage in result.stages] == ["input", "hook", "legalizer"]
    assert (result.ok, result.fallbacks) == (True, ())
    assert "G_BITREVERSE" in result.output
    assert "G_INTRINSIC" not in result.output


@pytest.mark.parametrize(
    "form", ["", "_W_SIDE_EFFECTS", "_CONVERGENT", "_CONVERGENT_W_SIDE_EFFECTS"]
)
def test_all_four_forms_are_intrinsics(form):
    function = loads(MIR.replace("G_INTRINSIC", f"G_INTRINSIC{form}")).functions[0]
    assert list(map(intrinsic_name, function.instructions())) == [None, CLS, None, None]


@pytest.mark.parametrize("first", [(), ("aarch64-prelegalizer-combiner",)])
@pytest.mark.parametrize(
    ("table", "stage", "reason", "culprit"),
    [
        ({CLS: OTHER, OTHER: Legality.UNABLE}, "hook", f"which came of {CLS}", OTHER),
        ({CLS: OTHER, OTHER: CLS}, "hook", f"{CLS} -> {OTHER} -> {CLS} does not end", CLS),
        ({CLS: "G_FCANONICALIZE"}, "legalizer", "unable to legalize", "G_FCANONICALIZE"),
    ],
)
def test_a_failure_after_the_erase_names_the_new_instruction_and_the_old_line(
    llc, first, table, stage, reason, culprit
):
    result = run(llc, replacing(table), *first, "legalizer", "regbankselect")
    (fallback,) = result.fallbacks
    assert (fallback.function, fallback.stage, fallback.line) == ("f", stage, INTRINSIC_LINE)
    assert reason in fallback.reason
    assert culprit in fallback.instruction
    assert result.stages[-1].functions["f"].outcome is Outcome.SKIPPED
    assert [bool(each.failed_isel) for each in loads(result.output).functions] == [True, False]


def test_a_line_of_llvm_ir_is_named_too(llc):
    text = (EXAMPLES / "orc_b.ll").read_text()
    hook = replacing({"llvm.riscv.orc.b": Legality.UNABLE})
    (fallback,) = run(llc, hook, "irtranslator", "legalizer", text=text).fallbacks
    assert "%mask = call" in text.split("\n")[fallback.line - 1]


def test_a_hook_that_edits_must_say_so(llc):
    plugin = intrinsic_legalizer(lambda instruction, builder: builder.editor.erase(instruction))
    ((_, _, failure),) = run(llc, plugin, "legalizer").failures
    assert "did not answer Legality.LEGALIZED" in failure.message


def test_llc_selects_the_worked_example_only_with_the_hook(each_llc, cli):
    passes = "irtranslator,legalizer,regbankselect,instruction-select"
    command = ("run", EXAMPLES / "orc_b.ll", "--llc", each_llc.path, "--passes", passes, "-o", "-")
    assert loads(cli(*command).out).functions[0].failed_isel
    result = cli(*command, "--plugin", EXAMPLES / "lower_orc_b.py")
    (function,) = loads(result.out).functions
    assert (result.status, function.selected, function.failed_isel) == (0, True, False)
    assert not any(each.opcode.startswith("G_") for each in function.instructions())


@given(strategies.binary(min_size=8, max_size=8))
@example(b"\x00\x01\x80\x00\xff\x7f\x00\x10")
def test_the_worked_example_computes_orc_b(data):
    body = "%1:_(s64) = G_INTRINSIC intrinsic(@llvm.riscv.orc.b), %0:_(s64)"
    (function,) = loads(f"name: f\nbody: |\n  bb.0:\n    {body}\n").functions
    (call,) = function.instructions()
    hook = runpy.run_path(str(EXAMPLES / "lower_orc_b.py"))["lower_orc_b"].run.args[0]
    hook(call, Builder(Editor(function), call))

    operators = {"G_ADD": "add", "G_SUB": "sub", "G_AND": "and_", "G_OR": "or_"}
    operators |= {"G_SHL": "lshift", "G_LSHR": "rshift", "G_CONSTANT": "pos"}
    values = {"%0": int.from_bytes(data)}
    for instruction in function.instructions():
        result, *sources = instruction.operands
        inputs = (values[each.name] if each.kind == "register" else each.value for each in sources)
        values[result.name] = getattr(operator, operators[instruction.opcode])(*inputs) % 2**64
    assert values["%1"].to_bytes(8) == bytes(0xFF * bool(byte) for byte in data)


def test_a_pass_that_does_not_end_fails_one_function(llc):
    result = run(replace(llc, timeout=1), on_f(lambda _: time.sleep(600)), "mine")
    ((_, name, failure),) = result.failures
    assert (name, failure.outcome) == ("f", Outcome.TIMEOUT)
    assert "test_python_passes.py:" in failure.message
