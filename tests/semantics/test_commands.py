"""`mirtool eval` and `mirtool prove`."""

import json
import re
import subprocess
import sys

import pytest

from mirtool.semantics.proof import effort

LOAD = "%x:_(s32) = G_LOAD %p :: (load (s32)); "
CALL = "BL @use, csr_aarch64_aapcs, implicit-def $lr, implicit $sp, implicit $w0, implicit-def $w0"


@pytest.fixture
def write(mir, tmp_path):
    def save(name, body):
        (tmp_path / name).write_text(mir(body))
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    ("body", "inputs", "shown"),
    [
        ("%r:_(s32) = G_SUB %a, %b", ["w0=5", "$w1=-3"], "$w0 = 0x8"),
        ("%r:_(s32) = COPY %b", ["x1=0x100000007"], "$w0 = 0x7"),
        ("%n:_(s8) = G_TRUNC %a; %r:_(s32) = G_ANYEXT %n", ["w0=0x1ff"], "$w0 = 0x??????ff"),
        ("%r:_(s32) = nuw G_SUB %a, %one", [], "$w0 = poison"),
        (LOAD + "%r:_(s32) = COPY %x", ["x2=16", "memory[16]=0102"], "$w0 = 0x201"),
        ("G_STORE %a, %p :: (store (s16))", ["w0=0x1234", "x2=8"], "memory[0x8] = 34 12"),
        (f"{CALL}; %r:_(s32) = COPY $w0", ["event1.w0=9"], "$w0 = 0x9"),
        (f"G_STORE %one, %p :: (store (s32)); {CALL}; {LOAD}%r:_(s32) = COPY %x", [], "$w0 = 0x1"),
    ],
)
def test_eval(cli, write, body, inputs, shown):
    status, out, _ = cli("eval", write("f.mir", body), *inputs)
    assert (status, out.splitlines()[-1]) == (0, shown)


def test_eval_shows_steps_up_to_undefined_behaviour(cli, write):
    status, out, _ = cli("eval", write("f.mir", "%r:_(s32) = G_UDIV %a, %b"), "--steps", "w0=7")
    assert status == 1
    assert re.search(r"%a:_\(s32\) = COPY \$w0 +; %a = 0x7", out)
    assert out.endswith("undefined behaviour at line 25, G_UDIV: it divides by zero\n")


def test_eval_makes_up_no_result_and_ignores_no_input(cli, write):
    _, out, err = cli("eval", write("f.mir", "%r:_(s32) = G_FSIN %a"), "x9=1")
    assert out.endswith("$w0 = 0x????????\n")
    assert "'G_FSIN s32, s32' has no meaning" in err
    assert "does not read $x9" in err


def test_prove_needs_a_target(cli, tmp_path):
    (path := tmp_path / "f.mir").write_text("---\nname: f\nbody: |\n  bb.0:\n")
    status, _, err = cli("prove", path, path)
    assert (status, "--mtriple" in err) == (2, True)


def test_eval_stops_an_endless_loop(cli, write):
    status, out, _ = cli("eval", write("f.mir", "bb.1:; G_BR %bb.1"), "--fuel", "50")
    assert (status, "stopped after 50" in out) == (1, True)


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("w0", "is not an input"),
        ("w0=five", "is not an input"),
        ("memory[1]=xyz", "is not an input"),
        ("w99=1", "no register '$w99'"),
        ("w0=0x100000000", "does not fit in the 32 bits"),
        ("%a=1", "virtual register"),
        ("--function=g", "no function 'g'"),
    ],
)
def test_eval_refuses_bad_inputs(cli, write, argument, message):
    status, _, err = cli("eval", write("f.mir", "%r:_(s32) = COPY %a"), argument)
    assert status == 2
    assert message in err


def test_a_counterexample_replays_in_eval(cli, write, tmp_path):
    body = f"$w0 = COPY %a; {CALL}; %y:_(s32) = COPY $w0; {LOAD}%r:_(s32) = {{}} %x, %y".format
    before, after = write("a.mir", body("G_ADD")), write("b.mir", body("G_SUB"))
    status, out, _ = cli("prove", before, after, "--format", "json")
    (proof,) = json.loads(out)["functions"]
    assert (status, proof["name"], proof["verdict"]) == (1, "f", "wrong-value")
    (tmp_path / "proof.json").write_text(out)
    for path, side in ((before, "before"), (after, "after")):
        replayed = cli("eval", path, "--replay", tmp_path / "proof.json").out
        assert replayed.endswith(f"$w0 = {proof['counterexample'][side]}\n")


def test_prove_shows_lines_and_names(cli, write):
    paths = write("a.mir", "%r:_(s32) = COPY %one"), write("b.mir", "%r:_(s32) = COPY %zero")
    status, out, _ = cli("prove", *paths)
    assert status == 1
    assert "before: $w0 is 0x1 (line 26)" in out
    assert "first:  %r is 0x0, and was 0x1" in out


def test_prove_ends_with_0_without_a_fault(cli, write, mir):
    path = write("a.mir", "%r:_(s32) = G_ADD %a, %a")
    after = mir("%r:_(s32) = G_SHL %a, %one").replace("\n", "\r\n")
    assert cli("prove", path, "-", stdin=after)[:2] == (0, "f: proved: it holds for every input\n")


def test_without_the_extra_prove_says_how_to_install_it(cli, write, monkeypatch):
    monkeypatch.setattr(effort, "find_spec", lambda name: None)
    path = write("a.mir", "")
    status, _, err = cli("prove", path, path)
    assert (status, "mirtool[prove]" in err) == (2, True)


def test_the_interpreter_needs_no_solver_and_no_emulator():
    code = "import sys, mirtool.cli.eval, mirtool.execution; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert {"bitwuzla", "unicorn", "elftools"}.isdisjoint(loaded.stdout.split())


def test_llc_23_adds_poison(cli, llc_of, corpus):
    path = corpus / "miscompiles" / "poison-only.mir"
    flags = "-mtriple=aarch64", "-run-pass=aarch64-prelegalizer-combiner"
    status, out, _ = cli("prove", path, "-", stdin=llc_of(23).run(path.read_text(), *flags).output)
    assert (status, out.splitlines()[-1]) == (1, "3 more-poison")
