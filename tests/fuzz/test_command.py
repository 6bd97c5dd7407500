"""`mirtool fuzz`, as a user calls it."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest

import mirtool
from mirtool.selection import select_target

AARCH64 = ("--mtriple", "aarch64", "-j", "1")
FINDING = (*AARCH64, "--stage", "generic", "--count", "100", "--mutants", "0", "--oracles", "2,3")


def test_generate_writes_files_that_their_run_line_accepts(cli, llc, tmp_path):
    target = ("--mtriple", "x86_64", "--mcpu", "znver2", "--llvm", llc.version)
    assert cli("fuzz", "generate", *target, "--count", "3", "-o", tmp_path / "new") == (0, "", "")
    texts = [path.read_text() for path in sorted((tmp_path / "new").iterdir())]
    assert len(set(texts)) == 3
    for text in texts:
        assert text.startswith("# RUN: llc -mtriple=x86_64 -mcpu=znver2 -run-pass=none %s -o -\n")
        assert llc.reprint(text, "-mtriple=x86_64", "-mcpu=znver2").ok


def test_the_first_oracle_needs_no_llc(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    status, out, _ = cli("fuzz", "run", *AARCH64, "--count", "20", "--oracles", "1", "-o", tmp_path)
    assert status == 0
    assert out.startswith("cases: 20 (")
    assert "header keys: " in out
    assert out.endswith("findings: 0\n")


def test_a_finding_is_reduced_stored_and_replayed(cli, llc_of, tmp_path):
    llc = ("--llc", llc_of(22).path)
    status, out, _ = cli("fuzz", "run", *FINDING, *llc, "-o", tmp_path)
    assert status == 1
    assert "generic virtual registers must have a type" in out
    [path] = tmp_path.glob("*generic-virtual-registers*/*.mir")
    record = json.loads(path.with_suffix(".json").read_text())
    assert (record["format_version"], record["seed"], record["llc_version"]) == (2, 0, 22)
    assert record["command"] == f"mirtool fuzz replay {path.name}"
    assert len(list(mirtool.load(path).functions[0].instructions())) <= 2
    assert record["is_reduced"]
    assert len(record["original"]) > len(path.read_text())

    status, out, _ = cli("fuzz", "replay", path, *llc)
    assert (status, "still there" in out) == (1, True)
    path.write_text("# RUN: llc -mtriple=aarch64\n---\nname: f\nbody: |\n  bb.0:\n")
    status, out, _ = cli("fuzz", "replay", path, *llc)
    assert (status, "gone" in out) == (0, True)


def test_the_stored_faults_of_llc_still_show(cli, corpus, llc_of):
    folder = corpus / "llc-faults/findings"
    status, out, err = cli("fuzz", "replay", folder, "--llc", llc_of(22).path)
    assert (status, err) == (1, "")
    assert out.count(": still there: ") == len(list(folder.glob("*.mir")))


def test_the_stored_crashes_of_llc_still_crash(corpus, llc_of):
    texts = [path.read_text() for path in corpus.glob("llc-faults/crashes/*.mir")]
    flags = [select_target(mirtool.loads(text)).llc_flags for text in texts]
    results = [llc_of(22).reprint(text, *its) for text, its in zip(texts, flags, strict=True)]
    assert {result.signature.split()[0] for result in results} == {"crash"}


def opcodes_of(out):
    return int(out.split("opcodes: ")[1].split()[0])


def test_shards_and_workers_split_the_same_cases(cli, tmp_path):
    def run(*words):
        common = ("--mtriple", "aarch64", "--count", "31", "--oracles", "1", "-o", tmp_path)
        return cli("fuzz", "run", *common, *words).out

    whole, parts = run("-j", "2"), [run("-j", "1", "--shard", f"{k}/2") for k in (1, 2)]
    assert [out.split()[1] for out in (whole, *parts)] == ["31", "16", "15"]
    assert max(map(opcodes_of, parts)) < opcodes_of(whole) <= sum(map(opcodes_of, parts))
    assert whole.split("time:")[0] == run("-j", "1").split("time:")[0]


def test_a_corpus_is_mutated_and_its_unusable_files_are_counted(cli, corpus, llc_of, tmp_path):
    llc = llc_of(22)
    shutil.copy(corpus / "valid/x86_64-loop-regalloc.mir", tmp_path)
    (tmp_path / "empty.mir").write_text("")
    words = ("--corpus", tmp_path, "--count", "16", "--oracles", "1,2", "-j", "1")
    status, out, _ = cli("fuzz", "run", *words, "--llc", llc.path, "-o", tmp_path / "found")
    cases, skipped = int(out.split()[1]), int(out.split("skipped ")[1].partition(":")[0])
    assert (status, cases + skipped) == (0, 16)
    assert "empty.mir: it has no machine function" in out
    assert " 0 invalid" not in out


def llc_whose_pass(tmp_path, does):
    """An llc that prints its input, but whose passes do something else with the function f3."""
    llc = tmp_path / "llc"
    llc.write_text(
        f"""#!/bin/sh
        [ "$1" = --version ] && exec echo "LLVM version 22.1.0"
        text=$(grep -v '^#')
        case "$* $text" in *-run-pass=none*) ;; *"define void @f3("*)
          printf "1.\\tRunning pass 'Legalizer' on function '@f3'\\n" >&2
          {does}
        esac
        printf '%s\\n' "$text"
        """
    )
    llc.chmod(0o755)
    words = "--stage", "generic", "--oracles", "passes", "--passes", "legalizer", "--mutants", 0
    return *AARCH64, *words, "--llc", llc, "-o", tmp_path / "found"


def test_passing_the_memory_limit_is_a_finding_of_its_own(cli, tmp_path):
    hog = f"exec {sys.executable} -c 'import time; x = bytes(range(256)) * 2**18; time.sleep(60)'"
    words = llc_whose_pass(tmp_path, hog)
    status, out, _ = cli("fuzz", "run", *words, "--count", 5, "--time", 4, "--memory-limit", 40)
    [path] = tmp_path.glob("found/passes-out-of-memory-*/*.mir")
    assert (status, "passes: out-of-memory | " in out) == (1, True)
    assert "-run-pass=legalizer -verify-machineinstrs" in path.read_text()


def test_a_campaign_ends_on_time_while_llc_hangs(cli, tmp_path):
    words = llc_whose_pass(tmp_path, f'sleep 20; touch "{tmp_path}/finished"')
    status, _, err = cli("fuzz", "run", *words, "--count", 5, "--time", 1, "--timeout", 60)
    assert (status, "no case was judged: time ran out" in err) == (2, True)
    assert not (tmp_path / "finished").exists()


def test_a_finding_is_on_disk_before_its_batch_ends_and_can_be_reduced_later(cli, tmp_path):
    words = llc_whose_pass(tmp_path, "kill -SEGV $$")
    llc, found = tmp_path / "llc", tmp_path / "found"
    script = llc.read_text()
    # Once the finding is stored, the next call of llc interrupts the campaign.
    interrupt = f"ls {found}/*/*.json && kill -INT {os.getpid()} && sleep 20\n text="
    llc.write_text(script.replace("text=", interrupt))
    status, out, _ = cli("fuzz", "run", *words, "--count", 5)
    assert (status, "1  passes: crash | llc died of SIGSEGV | Legalizer" in out) == (130, True)
    assert "1 not yet reduced" in out

    llc.write_text(script)
    assert cli("fuzz", "reduce", found, "--llc", llc, "-j", 1).status == 0
    [path] = found.glob("*/*.mir")
    assert list(mirtool.load(path).functions[0].instructions()) == []


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_leaves_no_llc_behind(tmp_path, how):
    started, llc = tmp_path / "started", tmp_path / "llc"
    llc.write_text(
        '#!/bin/sh\n[ "$1" = --version ] && exec echo "LLVM version 22.1.0"\n'
        f'grep -q "^name:" || exit 0\necho $$ >> "{started}"\nexec sleep 60\n'
    )
    llc.chmod(0o755)
    words = ("--mtriple", "sparc", "--time", "60", "--oracles", "2", "-j", "2", "--llc", llc)
    command = [sys.executable, "-m", "mirtool", "fuzz", "run", *words, "-o", tmp_path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as campaign:
        while campaign.poll() is None and not (started.exists() and started.read_text()):
            time.sleep(0.05)
        campaign.send_signal(how)
        out, err = campaign.communicate(timeout=30)
    assert (campaign.returncode, err) == (130, b"")
    assert out.endswith(b"findings: 0\n")
    for process in started.read_text().split():
        with suppress(psutil.NoSuchProcess):
            assert psutil.Process(int(process)).status() == psutil.STATUS_ZOMBIE


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (("--mtriple", "aarch64"), "--time or --count"),
        (("--count", "1", "--oracles", "1"), "give --mtriple"),
        (("--count", "1", "--shard", "3/2"), "K from 1 to N"),
        (("--count", "1", "--oracles", "6"), "none of roundtrip"),
        ((*AARCH64, "--count", "1", "--oracles", "4"), "needs --passes"),
        (("--count", "1", "--oracles", "1", "--corpus", "absent.mir"), "no file of the corpus"),
    ],
)
def test_a_wrong_call_says_why(cli, words, message):
    status, _, err = cli("fuzz", "run", "-j", "1", *words)
    assert (status, message in err) == (2, True)


def test_an_unknown_pass_is_no_finding(cli, llc, tmp_path):
    words = ("--count", "1", "--passes", "no-such-pass", "--llc", llc.path)
    status, _, err = cli("fuzz", "run", *AARCH64, *words, "-o", tmp_path)
    assert (status, "no-such-pass" in err, list(tmp_path.iterdir())) == (2, True, [])


@pytest.mark.parametrize(
    ("record", "message"), [('{"format_version": 3}', "newer mirtool"), ("[", "no finding")]
)
def test_a_record_that_cannot_be_read(cli, tmp_path, record, message):
    (tmp_path / "a.mir").write_text("")
    (tmp_path / "a.json").write_text(record)
    status, _, err = cli("fuzz", "replay", tmp_path)
    assert (status, message in err) == (2, True)
