"""`mirtool.toml`."""

import os

import pytest

from mirtool import MirtoolError
from mirtool.dialect import MAIN
from mirtool.settings import find_settings

VALID = "# RUN: llc -mtriple=aarch64 -run-pass=none %s\n---\nname: f\nbody: |\n  bb.0:\n"


def test_the_version_may_be_the_main_branch(tmp_path):
    (tmp_path / "mirtool.toml").write_text('llvm = "main"\n')
    assert find_settings(tmp_path).llvm == MAIN


def test_the_settings_of_another_user_are_refused(tmp_path, monkeypatch):
    (tmp_path / "mirtool.toml").write_text('llc = "./llc"\n')
    monkeypatch.setattr(os, "geteuid", lambda: tmp_path.stat().st_uid + 1)
    with pytest.raises(MirtoolError, match="belongs to another user"):
        find_settings(tmp_path)


@pytest.fixture
def spy(tmp_path, monkeypatch):
    """Settings that name an llc which only leaves a file behind; the path of that file."""
    program = tmp_path / "llc"
    program.write_text(f"#!/bin/sh\ntouch '{tmp_path}/ran'\necho 'LLVM version 22.1.0'\n")
    program.chmod(0o755)
    (tmp_path / "mirtool.toml").write_text('llc = "./llc"\n')
    (tmp_path / "a.mir").write_text(VALID.replace("%s", "%s -o - | FileCheck %s"))
    monkeypatch.chdir(tmp_path)
    return tmp_path / "ran"


@pytest.mark.parametrize(
    "command",
    [
        "check",
        "check --lit",
        "fmt",
        "roundtrip",
        "simplify",
        "export",
        "cfg",
        "migrate --from 21 --to 22",
        "reduce --test true",
    ],
)
def test_a_command_that_needs_no_llc_runs_none(command, spy, cli):
    result = cli(*command.split(), "a.mir")
    assert "usage:" not in result.err
    assert not spy.exists()


@pytest.mark.parametrize(
    "command",
    [
        "update-checks --check a.mir",
        "run a.mir",
        "sweep a.mir",
        "fixture -p machine-cse a.mir",
        "fuzz run --mtriple aarch64 --count 1 -j 1",
    ],
)
def test_a_command_that_needs_llc_takes_that_of_the_settings_and_says_so(command, spy, cli):
    result = cli(*command.split())
    assert spy.exists()
    assert result.err.count("the llc of") == 1
