import textwrap

import pytest

ARGUMENTS = """
%a:_(s32) = COPY $w0
%b:_(s32) = COPY $w1
%p:_(p0) = COPY $x2
%q:_(p0) = COPY $x3
%zero:_(s32) = G_CONSTANT i32 0
%one:_(s32) = G_CONSTANT i32 1
%four:_(s64) = G_CONSTANT i64 4
"""
HEADER = """--- |
  @g = global i32 0, align 16
  @h = global i32 0
  declare void @use()
  declare void @other()
  define void @f() { ret void }
  !0 = !{i32 0, i32 2}
...
---
name: f
tracksRegLiveness: true
stack:
  - { id: 0, size: 8, alignment: 8 }
body: |
  bb.0:
    liveins: $w0, $w1, $x2, $x3
"""


@pytest.fixture(scope="session")
def mir():
    """`mir(body)`: a function that has %a, %b, %p, %q and some constants, and returns any %r."""

    def make(body, triple="aarch64"):
        lines = f"{ARGUMENTS}{textwrap.dedent(body).replace('; ', chr(10))}".split("\n")
        lines += ["$w0 = COPY %r"] * any("%r:" in line for line in lines)
        text = "".join(
            f"  {'' if line.startswith('bb.') else '  '}{line}\n" for line in lines if line
        )
        return f"# RUN: llc -mtriple={triple} %s\n{HEADER}{text}...\n"

    return make
