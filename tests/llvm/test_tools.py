import pytest

from mirtool.llvm import ToolNotFoundError, find_tool, resolve_tool


@pytest.fixture
def install(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))

    def write(name, says=""):
        (tmp_path / name).write_text(f"#!/bin/sh\necho '{says}'\n")
        (tmp_path / name).chmod(0o755)
        return tmp_path / name

    return write


def test_the_newest_wins_whatever_its_name(install):
    old, new = install("llc-9"), install("llc-21")
    bare = install("llc", "LLVM version 23.0.0git")
    install("llc-wrapper-30")
    assert [find_tool("llc", version) for version in (None, 9, 21, 23)] == [bare, old, new, bare]


def test_a_broken_tool_does_not_hide_a_good_one(install):
    install("llc", "no version here")
    good = install("llc-19")
    assert find_tool("llc") == resolve_tool("llc", "llc-19") == good


def test_a_missing_tool_says_how_to_get_it(install):
    with pytest.raises(ToolNotFoundError, match=r"FileCheck 19 .*apt install llvm-19-tools"):
        find_tool("FileCheck", 19)
    with pytest.raises(ToolNotFoundError, match=r"bin/llc is not a program.*apt install llvm-22"):
        resolve_tool("llc", "bin/llc")
