"""What the reducer removes, what it keeps, and that what it tries is valid."""

import re

import pytest

import mirtool
from mirtool.reduce import reduce, reduce_ir
from mirtool.selection import select_target

X86 = "# RUN: llc -mtriple=x86_64-- -run-pass=none %s\n"


def has(*words):
    return lambda text: all(word in text.partition("\n")[2] for word in words)


def body(result):
    return [
        line.strip()
        for line in result.text.partition("|\n  bb")[2].split("\n")[1:-2]
        if line.strip()
    ]


DIAMOND = f"""{X86}---
name: unrelated
body: |
  bb.0:
    RET64
---
name: f
tracksRegLiveness: true
stack:
  - {{ id: 0, size: 4 }}
  - {{ id: 1, size: 8 }}
constants:
  - {{ id: 0, value: i32 1 }}
body: |
  bb.0 (align 16):
    liveins: $edi
    ; CHECK: COPY
    %0:gr32 = COPY $edi
    TEST32rr %0, %0, implicit-def $eflags
    JCC_1 %bb.2, 4, implicit $eflags
  bb.1:
    %1:gr32 = MOV32rm $rip, 1, $noreg, %const.0, $noreg
    JMP_1 %bb.3
  bb.2:
    %2:gr32 = nsw NEG32r %0, implicit-def dead $eflags
  bb.3:
    %3:gr32 = PHI %1, %bb.1, %2, %bb.2
    MOV32mr %stack.1, 1, $noreg, 0, $noreg, killed %3, implicit $rsp :: (volatile store (s32))
    RET64
"""


def test_all_goes_but_what_is_wanted_and_what_it_refers_to():
    module = mirtool.loads(DIAMOND)
    result = reduce(module, has("MOV32mr"))
    assert result.text == (
        f"{X86}---\nname:            f\ntracksRegLiveness: true\nstack:\n  - {{ id: 0, size: 8 }}\n"
        "body:             |\n  bb.0:\n"
        "    MOV32mr %stack.0, 1, $noreg, 0, $noreg, undef %0:gr32\n...\n"
    )
    assert (result.finished, result.module) == (True, mirtool.loads(result.text))
    assert mirtool.dumps(module) == DIAMOND


def test_instructions_of_different_blocks_end_up_in_one():
    assert body(reduce(mirtool.loads(DIAMOND), has("TEST32rr", "NEG32r"))) == [
        "TEST32rr undef %0:gr32, undef %0, implicit-def $eflags",
        "%1:gr32 = NEG32r undef %0, implicit-def $eflags",
    ]


def test_a_physical_register_that_must_be_defined_gets_a_stub():
    wanted = has("tracksRegLiveness", "implicit $eflags")
    assert body(reduce(mirtool.loads(DIAMOND), wanted))[0] == "$eflags = IMPLICIT_DEF"


def test_a_generic_register_keeps_a_definition_of_its_type():
    text = f"{X86}name: f\nbody: |\n  bb.0:\n"
    text += "    %0:_(s64) = G_CONSTANT i64 1\n    %1:_(s8) = G_TRUNC %0\n"
    assert body(reduce(mirtool.loads(text), has("G_TRUNC"))) == [
        "%0:_(s64) = G_IMPLICIT_DEF",
        "%1:_(s8) = G_TRUNC %0",
    ]


def test_a_function_keeps_its_properties(corpus):
    module = mirtool.load(corpus / "valid/aarch64-loop-regbankselect.mir")
    [function] = reduce(module, has("G_LOAD")).module.functions
    assert function.legalized and function.reg_bank_selected and function.tracks_reg_liveness


def test_a_function_keeps_a_block():
    result = reduce(mirtool.loads(DIAMOND), has("tracksRegLiveness"))
    assert [block.instructions for block in result.module.functions[0].blocks] == [[]]


def test_no_phi_gets_two_values_from_one_predecessor():
    sources = []

    def has_two_values(text):
        phis = [i for f in mirtool.loads(text).functions for i in f.instructions() if i.is_phi]
        sources.extend([each.number for each in phi.operands[2::2]] for phi in phis)
        return any(len(phi.operands) == 5 for phi in phis)

    reduce(mirtool.loads(DIAMOND), has_two_values)
    assert all(len(set(each)) == len(each) for each in sources)


def test_values_can_be_kept_defined():
    text = f"""{X86}name: f
body: |
  bb.0:
    %0:_(s64) = COPY $rdi
    %1:_(s64) = G_CONSTANT i64 5
    %2:_(s64) = G_MUL %0, %1
    %3:_(s1) = G_ICMP intpred(eq), %2, %1
    %4:_(s8) = G_SEXT %3
    %5:_(s8) = G_CTPOP %4
    %6:_(s8) = G_XOR %5, %4
    $al = COPY %6
"""
    result = reduce(mirtool.loads(text), has("G_CTPOP", "$al", "$rdi"), keep_defined=True)
    assert "IMPLICIT_DEF" not in result.text and "undef" not in result.text
    opcodes = {each.opcode for each in result.module.functions[0].instructions()}
    assert opcodes <= {"COPY", "G_CTPOP", "G_TRUNC", "G_CONSTANT"}


LOOP = """\
@unused = global i32 1
declare i32 @g(i32)

define void @other() {
  ret void
}

define i32 @f(ptr %0, i32 %1) {
  %3 = icmp eq i32 %1, 0
  br i1 %3, label %11, label %4
4:
  %5 = phi i32 [ 0, %2 ], [ %9, %4 ]
  %6 = getelementptr i32, ptr %0, i32 %5
  %7 = load i32, ptr %6
  %8 = call i32 @g(i32 %7) ; a comment
  %9 = sdiv i32 %5, %8
  %10 = icmp ult i32 %9, %1
  br i1 %10, label %4, label %11
11:
  %12 = phi i32 [ 0, %2 ], [ %9, %4 ]
  ret i32 %12
}
"""


def test_ir_alone_is_reduced_and_llc_accepts_the_candidates(llc):
    tried = []
    result = reduce_ir(LOOP, lambda text: tried.append(text) or "sdiv" in text)
    assert result == (
        "define i32 @f(ptr %0, i32 %1) {\n  %3 = sdiv i32 poison, poison\n  unreachable\n}\n"
    )
    for text in tried:
        assert llc.run(text, "-mtriple=x86_64", language="ir").complaints == (), text


def test_the_embedded_ir_keeps_what_the_function_names(llc):
    ir = "".join(f"  {line}\n" for line in LOOP.splitlines())
    load = "$eax = MOV32rm $rdi, 1, $noreg, 0, $noreg :: (load (s32) from %ir.6)"
    text = f"{X86}--- |\n{ir}...\n---\nname: f\nbody: |\n  bb.0 (%ir-block.4):\n    {load}\n"

    def loads_from_an_element(text):
        named = re.search(r"from %ir\.(\d+)", text)
        return bool(named) and f"%{named[1]} = getelementptr" in text

    result = reduce(mirtool.loads(text), loads_from_an_element)
    lines = result.module.ir.splitlines()[1:-1]
    assert [line for line in lines if "unreachable" not in line] == [
        "3:",
        "  %4 = getelementptr i32, ptr %0, i32 poison",
    ]
    assert llc.reprint(result.text, "-mtriple=x86_64").ok


def test_comments_stay_if_the_test_reads_them():
    assert "; CHECK: COPY" in reduce(mirtool.loads(DIAMOND), has("CHECK", "TEST32rr")).text


@pytest.mark.parametrize(
    ("name", "opcode"),
    [
        ("aarch64-loop-debug-irtranslator", "G_PHI"),
        ("x86_64-frames-finalize-isel", "%jump-table"),
        ("x86_64-unwind-prologepilog", "landing-pad"),
    ],
)
def test_llc_accepts_the_candidates(name, opcode, corpus, llc_of):
    tried, llc = [], llc_of(22)
    module = mirtool.load(corpus / f"valid/{name}.mir")
    result = reduce(module, lambda text: tried.append(text) or opcode in text)
    assert result.calls == len(tried) == len(set(tried))
    assert result.text.count("\n") < 35
    assert "!dbg" not in result.text
    flags = select_target(module).llc_flags
    for text in [*tried[::4], result.text]:
        assert llc.reprint(text, *flags).complaints == (), text


def test_a_function_keeps_its_constant_pool(corpus, llc):
    module = mirtool.load(corpus / "field-reports/reduce-keeps-function-state.mir")
    result = reduce(module, has("MOV32rm"))
    assert [each.value for each in result.module.functions[0].constants] == ["i32 5"]
    assert llc.reprint(result.text, "-mtriple=x86_64--").ok


def test_an_invalid_input_gains_no_other_kind_of_error():
    def errors(text):
        return {
            each.code for each in mirtool.verify(mirtool.loads(text)) if each.severity == "error"
        }

    faulty = DIAMOND.replace("NEG32r %0,", "NEG32r %0, 7,")
    seen = set()
    result = reduce(mirtool.loads(faulty), lambda text: seen.update(errors(text)) or ", 7" in text)
    assert seen == errors(faulty) == errors(result.text) != set()
    assert len(body(result)) == 1


def test_the_result_does_not_depend_on_the_number_of_jobs():
    texts = {reduce(mirtool.loads(DIAMOND), has("PHI"), jobs=jobs).text for jobs in (1, 4)}
    assert len(texts) == 1


def test_a_limit_stops_it_with_the_best_so_far():
    seen = []
    result = reduce(mirtool.loads(DIAMOND), has("PHI"), max_calls=5, on_better=seen.append)
    assert (result.calls, result.finished, result.text) == (5, False, seen[-1].text)
    assert len(seen[-1].text) < len(seen[0].text)
    assert reduce(mirtool.loads(DIAMOND), has("PHI"), time_limit=0).calls == 1


@pytest.mark.parametrize(
    ("word", "message"), [("SUB32rr", "does not pass the test"), ("name: f", "not in llc's layout")]
)
def test_an_input_that_is_not_interesting_is_refused(word, message):
    with pytest.raises(mirtool.MirtoolError, match=message):
        reduce(mirtool.loads(DIAMOND), has(word))
