"""Checking a module in shares, or several files in turns, changes no result."""

import pytest

from mirtool.checking import Checker, checker, shares

RUN = "# RUN: llc -mtriple=riscv64 %s\n"


def function(name, *lines):
    return f"---\nname: {name}\nbody: |\n  bb.0:\n" + "".join(f"    {each}\n" for each in lines)


FUNCTIONS = (
    function("a", "$x1 = NOPE")
    + function("b", "PseudoCALL @a, implicit-def $x1", "PseudoBR %bb.7")
    + function("c", "PseudoCALL @d, implicit-def $x1", "$x1 = = 1")
    + function("a")
    + "...\nname: d\nnope: 1\n"
)
ADDRESS_TAKEN_ELSEWHERE = """\
--- |
  define void @a() { entry: br label %x  x: ret void }
  define void @b() { ret void }
---
name: b
body: |
  bb.0:
    $x1 = LUI blockaddress(@a, %ir-block.x)
    $x1 = NOPE
---
name: a
body: |
  bb.0 (ir-block-address-taken %ir-block.x):
"""


@pytest.mark.parametrize(
    ("text", "is_shared"),
    [
        (RUN + FUNCTIONS, True),
        ((RUN + RUN.replace("64", "32") + FUNCTIONS).replace("\n", "\r\n"), True),
        (RUN + "--- |\n  define void @a() {\n    br label %x\n  }\n" + FUNCTIONS, True),
        (function("a", "PseudoRET") + function("b", "%0:_(s32) = G_IMPLICIT_DEF"), False),
        (function("a", "RET64") + RUN + function("b", "RET64"), False),
        (RUN + ADDRESS_TAKEN_ELSEWHERE, False),
    ],
    ids=[
        "plain",
        "two-runs-crlf",
        "bad-ir",
        "target-from-one-function",
        "late-run-line",
        "address",
    ],
)
def test_the_diagnostics_are_the_same(tmp_path, monkeypatch, text, is_shared):
    (path := tmp_path / "a.mir").write_bytes(text.encode())
    results, check_in_shares = [], shares.check_in_shares
    monkeypatch.setattr(checker, "_WORTH_SHARING", 0)
    monkeypatch.setattr(
        shares, "check_in_shares", lambda *a: results.append(check_in_shares(*a)) or results[-1]
    )
    alone = Checker().check_file(str(path))
    assert alone.diagnostics
    assert Checker(jobs=3).check_file(str(path)) == alone
    assert [each is not None for each in results] == [is_shared]


def test_files_checked_in_turns_get_the_reports_that_they_get_alone(corpus):
    paths = [str(path) for path in sorted((corpus / "invalid").glob("*.mir"))[::3]]
    paths[2:2] = [str(corpus / "no-such-file.mir"), *map(str, (corpus / "lit").glob("*.mir"))]
    together = Checker().check_files(paths)
    assert together == [Checker().check_file(path) for path in paths]
    assert sum(bool(each.diagnostics) for each in together) > 2
