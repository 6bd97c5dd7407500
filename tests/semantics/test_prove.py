"""Verdicts on small pairs of functions."""

import pytest

import mirtool
from benchmarks.wrong_edits import wrong_edits
from mirtool.selection import TargetOptions, select_target
from mirtool.semantics import Effort, prove, prove_function

CALL = "BL @{}, csr_aarch64_aapcs, implicit-def $lr, implicit $sp, implicit $w0, implicit-def $w0"
USE, OTHER = CALL.format("use"), CALL.format("other")
LOAD = "%r:_(s32) = G_LOAD %p :: (load (s32))"
STORE = "G_STORE %{}, %{} :: (store (s32))".format
BYTE = "%n:_(s8) = G_TRUNC %a; "
UNDEF = "%u:_(s32) = G_IMPLICIT_DEF; "
WRAPS = "%w:_(s32) = nsw G_ADD %a, %b; "
LESS = "%c:_(s1) = G_ICMP intpred(slt), %a, %b; "
SLOT = "%s:_(p0) = G_FRAME_INDEX %stack.0; "
DIAMOND = LESS + "G_BRCOND %c, %bb.2; bb.1:; bb.2:; %r:_(s32) = G_PHI %a, %bb.0, %b, %bb.1"
LOOP = """bb.1:
%i:_(s32) = G_PHI %zero, %bb.0, %r, %bb.1
%r:_(s32) = {}
%c:_(s1) = G_ICMP intpred(ult), %r, {}
G_BRCOND %c, %bb.1
bb.2:""".format
COUNT = """%i:_(s32) = COPY %zero; bb.1:; %r:_(s32) = COPY %i; %i:_(s32) = G_ADD %i, {}
%c:_(s1) = G_ICMP intpred(ult), %r, %a; G_BRCOND %c, %bb.1; bb.2:""".format
HALVES = "%v:_(<2 x s16>) = G_BITCAST %a; %l:_(s16), %h:_(s16) = G_UNMERGE_VALUES %v; "

PROVED = {
    "algebra": ("%r:_(s32) = G_ADD %a, %a", "%r:_(s32) = G_SHL %a, %one"),
    "a dropped flag": ("%r:_(s32) = nsw G_ADD %a, %b", "%r:_(s32) = G_ADD %a, %b"),
    "bits that were undefined": (BYTE + "%r:_(s32) = G_ANYEXT %n", BYTE + "%r:_(s32) = G_SEXT %n"),
    "undefined bits under an operation": (
        BYTE + "%e:_(s32) = G_ANYEXT %n; %r:_(s32) = G_MUL %e, %b",
        "%r:_(s32) = G_MUL %a, %b",
    ),
    "undefined bits that need the quantifier": (
        UNDEF + "%s:_(s32) = G_BSWAP %u; %r:_(s32) = G_SUB %s, %one",
        "%r:_(s32) = G_XOR %a, %b",
    ),
    "each use of an undefined register": (
        UNDEF + "%r:_(s32) = G_XOR %u, %u",
        "%r:_(s32) = COPY %a",
    ),
    "a freeze of poison": (WRAPS + "%r:_(s32) = G_FREEZE %w", "%r:_(s32) = G_ADD %a, %b"),
    "undefined behaviour": ("%r:_(s32) = G_UDIV %a, %a", "%r:_(s32) = COPY %one"),
    "a branch": (DIAMOND, "%r:_(s32) = G_SMIN %a, %b"),
    "a loop": (LOOP("G_ADD %i, %i", "%a"), LOOP("G_SHL %i, %one", "%a")),
    "an indirect branch": tuple(
        f"bb.1:; successors: %bb.2, %bb.3; G_BRINDIRECT %p; bb.2:; bb.3:; "
        f"%x:_(s32) = G_PHI %a, %bb.1, %b, %bb.2; %r:_(s32) = {operation}"
        for operation in ("G_ADD %x, %x", "G_SHL %x, %one")
    ),
    "a loop of fixed length": (LOOP("G_ADD %i, %one", "%one"), "%r:_(s32) = COPY %one"),
    "a forwarded store": (f"{STORE('a', 'p')}; {LOAD}", f"{STORE('a', 'p')}; %r:_(s32) = COPY %a"),
    "stores to two globals": tuple(
        f"%g:_(p0) = G_GLOBAL_VALUE @g; %h:_(p0) = G_GLOBAL_VALUE @h; {x}; {y}"
        for x, y in [(STORE("a", "g"), STORE("b", "h")), (STORE("b", "h"), STORE("a", "g"))]
    ),
    "a private stack object": (
        "%r:_(s32) = COPY %a",
        f"{SLOT}{STORE('a', 's')}; %r:_(s32) = G_LOAD %s :: (load (s32))",
    ),
    "a call": (
        f"%x:_(s32) = G_ADD %a, %a; $w0 = COPY %x; {USE}; %r:_(s32) = COPY $w0",
        f"%x:_(s32) = G_SHL %a, %one; $w0 = COPY %x; {USE}; %r:_(s32) = COPY $w0",
    ),
    "a call of memcpy": (
        "%n:_(s64) = G_ZEXT %a; G_MEMCPY %p, %q, %n, 0 :: (store (s8)), (load (s8))",
        "%n:_(s64) = G_ZEXT %a; $x0 = COPY %p; $x1 = COPY %q; $x2 = COPY %n; "
        "BL &memcpy, csr_aarch64_aapcs, implicit-def $lr, implicit $x0, implicit $x1, implicit $x2",
    ),
    "a small memset": (
        "%n:_(s8) = G_TRUNC %zero; G_MEMSET %p, %n, %four, 0 :: (store (s8), align 4)",
        STORE("zero", "p"),
    ),
    "the range of a load": (
        "%x:_(s32) = G_LOAD %p :: (load (s32), !range !0); %r:_(s32) = G_AND %x, %one",
        LOAD,
    ),
    "the alignment of a global": tuple(
        f"%g:_(p0) = G_GLOBAL_VALUE @g; %r:_(s32) = G_LOAD %g :: (load (s32), align {n})"
        for n in (1, 16)
    ),
    "a load in two parts": (
        "%x:_(s64) = G_LOAD %p :: (load (s64), align 1); %r:_(s32) = G_EXTRACT %x, 32",
        "%h:_(p0) = nuw G_PTR_ADD %p, %four; %r:_(s32) = G_LOAD %h :: (load (s32), align 1)",
    ),
    "an opaque operation": (
        "%x:_(s32) = G_OR %a, %zero; %r:_(s32) = G_FSIN %x",
        "%r:_(s32) = G_FSIN %a",
    ),
    "the payload of a NaN": (
        "%k:_(s32) = G_FCONSTANT float 1.0; %r:_(s32) = G_FMUL %a, %k",
        "%r:_(s32) = COPY %a",
    ),
    "the sign of a zero": (
        "%k:_(s32) = G_FCONSTANT float 0.0; %r:_(s32) = nsz nnan G_FADD %a, %k",
        "%r:_(s32) = COPY %a",
    ),
    "little-endian lanes": (HALVES + "%r:_(s32) = G_MERGE_VALUES %l, %h", "%r:_(s32) = COPY %a"),
}
WRONG_VALUE = {
    "a register that is undefined only later": (
        "%u:_(s32) = COPY %a; $w1 = COPY %u; %r:_(s32) = COPY %u; " + UNDEF,
        "$w1 = COPY %a; %r:_(s32) = COPY %one",
    ),
    "a register that a loop defines again": (COUNT("%one"), COUNT("%b")),
    "an operand": ("%r:_(s32) = G_SUB %a, %b", "%r:_(s32) = G_SUB %b, %a"),
    "one input in four billion": (
        "%k:_(s32) = G_CONSTANT i32 987654321; %x:_(s32) = G_MUL %a, %k; %r:_(s32) = COPY %one",
        "%k:_(s32) = G_CONSTANT i32 987654321; %x:_(s32) = G_MUL %a, %k; "
        "%c:_(s1) = G_ICMP intpred(ne), %x, %one; %r:_(s32) = G_ZEXT %c",
    ),
    "new undefined bits": (BYTE + "%r:_(s32) = G_ZEXT %n", BYTE + "%r:_(s32) = G_ANYEXT %n"),
    "what no undefined bits give": (
        "%u:_(s8) = G_IMPLICIT_DEF; %r:_(s32) = G_SEXT %u",
        "%r:_(s32) = G_CONSTANT i32 256",
    ),
    "another register": ("%r:_(s32) = COPY %a", "%r:_(s32) = COPY %a; $w19 = COPY %b"),
    "a branch": (DIAMOND, "%r:_(s32) = G_UMIN %a, %b"),
    "a loop": (LOOP("G_ADD %i, %one", "%a"), LOOP("G_ADD %i, %one", "%b")),
    "a load past a store": (f"{STORE('a', 'q')}; {LOAD}", f"{LOAD}; {STORE('a', 'q')}"),
    "a load past a call": (f"{USE}; {LOAD}", f"{LOAD}; {USE}"),
    "a store past a call": (f"{STORE('a', 'p')}; {USE}", f"{USE}; {STORE('a', 'p')}"),
    "a store to an object that escapes": (
        f"{SLOT}{STORE('a', 's')}; $x0 = COPY %s; {USE}",
        f"{SLOT}{STORE('b', 's')}; $x0 = COPY %s; {USE}",
    ),
    "a lost store": (STORE("a", "p"), ""),
    "a lost volatile load": ("%x:_(s32) = G_LOAD %p :: (volatile load (s32))", ""),
    "beside an opaque operation": (
        "%x:_(s32) = G_FSIN %a; %r:_(s32) = G_ADD %x, %b",
        "%x:_(s32) = G_FSIN %a; %r:_(s32) = G_SUB %x, %b",
    ),
    "another callee": (USE, OTHER),
    "a fused multiply": (
        "%x:_(s32) = G_FMUL %a, %b; %r:_(s32) = G_FADD %x, %a",
        "%r:_(s32) = G_FMA %a, %b, %a",
    ),
    "the sign of a zero": (
        "%k:_(s32) = G_FCONSTANT float 0.0; %r:_(s32) = G_FADD %a, %k",
        "%r:_(s32) = COPY %a",
    ),
}
MORE_POISON = {
    "a new flag": ("%r:_(s32) = G_ADD %a, %b", "%r:_(s32) = nuw G_ADD %a, %b"),
    "a dropped freeze": (WRAPS + "%r:_(s32) = G_FREEZE %w", WRAPS + "%r:_(s32) = COPY %w"),
    "a selection made logic": (
        WRAPS + LESS + "%r:_(s32) = G_SELECT %c, %w, %zero",
        WRAPS + LESS + "%m:_(s32) = G_SEXT %c; %r:_(s32) = G_AND %w, %m",
    ),
    "a speculated division": (
        "%r:_(s32) = COPY %a",
        "%x:_(s32) = G_UDIV %a, %b; %r:_(s32) = COPY %a",
    ),
    "a flag in a loop": (LOOP("G_ADD %i, %b", "%a"), LOOP("nuw G_ADD %i, %b", "%a")),
    "a freeze of what another block stored": tuple(
        f"{WRAPS}{STORE('w', 'p')}; bb.1:; {LOAD.replace('%r', '%x')}; %r:_(s32) = {opcode} %x"
        for opcode in ("G_FREEZE", "COPY")
    ),
    "a stricter alignment": (LOAD, LOAD.replace("(s32))", "(s32), align 8)")),
}
UNSUPPORTED = {
    "G_FSIN": ("%r:_(s32) = G_FSIN %zero", "%r:_(s32) = COPY %zero"),
    "G_FCOS": ("%r:_(s32) = G_FCOS %a", "%x:_(s32) = G_FNEG %a; %r:_(s32) = G_FCOS %x"),
    "some results": (
        "%x:_(s32) = G_FEXP %a; %r:_(s32) = G_FABS %x",
        "%r:_(s32) = G_FEXP %a",
    ),
    "contract": (
        "%x:_(s32) = contract G_FMUL %a, %b; %r:_(s32) = contract G_FADD %x, %a",
        "%r:_(s32) = G_FMA %a, %b, %a",
    ),
    "&memset": ("", "BL &memset, csr_aarch64_aapcs, implicit-def $lr, implicit $sp"),
    "scalable": ("%x:_(<vscale x 2 x s32>) = G_IMPLICIT_DEF", ""),
    "not valid": ("%r:_(s32) = G_ADD %a, %b", "%r:_(s32) = G_ADD %a, %four"),
}


@pytest.fixture
def proof_of(mir):
    def find(before, after, triple="aarch64", **effort):
        modules = (mirtool.loads(mir(body, triple)) for body in (before, after))
        (proof,) = prove(*modules, effort=Effort(seconds=effort.pop("seconds", 10), **effort))
        return proof

    return find


def table(verdict, pairs):
    return [pytest.param(*pair, verdict, id=f"{verdict}: {name}") for name, pair in pairs.items()]


FAULTS = table("wrong-value", WRONG_VALUE) + table("more-poison", MORE_POISON)


@pytest.mark.parametrize(("before", "after", "verdict"), table("proved", PROVED) + FAULTS)
def test_verdict(proof_of, before, after, verdict):
    proof = proof_of(before, after)
    assert (proof.verdict, proof.is_empty) == (verdict, False), proof.reason
    assert (proof.counterexample is not None) == proof.is_fault


@pytest.mark.parametrize(("before", "after", "verdict"), FAULTS)
def test_the_solver_alone_finds_the_fault(proof_of, before, after, verdict):
    assert proof_of(before, after, samples=0).verdict == verdict


@pytest.mark.parametrize("name", UNSUPPORTED)
def test_what_has_no_meaning_is_named(proof_of, name):
    proof = proof_of(*UNSUPPORTED[name])
    assert proof.verdict == "unsupported"
    assert name in proof.reason


def test_an_option_may_allow_other_results(proof_of):
    proof = proof_of(*WRONG_VALUE["a fused multiply"], "aarch64 -fp-contract=fast")
    assert (proof.verdict, proof.reason) == ("unsupported", "fp-contract=fast allows other results")


def test_byte_order(proof_of):
    before, after = PROVED["little-endian lanes"]
    assert proof_of(before, after, "aarch64_be").verdict == "wrong-value"
    narrow = "%r:_(s32) = G_ZEXTLOAD %p :: (load (s8))"
    low = "%x:_(s32) = G_LOAD %p :: (load (s32)); %n:_(s8) = G_TRUNC %x; %r:_(s32) = G_ZEXT %n"
    assert proof_of(low, narrow).verdict == "proved"
    assert proof_of(low, narrow, "aarch64_be").verdict == "wrong-value"


def test_an_unrolled_loop_is_not_a_proof(proof_of):
    """The two part ways only after 2 ** 20 rounds."""
    late = "%k:_(s32) = G_CONSTANT i32 1048575; %j:_(s32) = G_AND %i, %k; %r:"
    after = LOOP("G_ADD %j, %one", "%a").replace("%r:", late)
    proof = proof_of(LOOP("G_ADD %i, %one", "%a"), after, samples=4, seconds=2)
    assert proof.verdict == "undecided"
    assert "unrolled" in proof.reason


def test_flags_that_another_block_reads_are_compared(mir):
    body = """%x:gpr32sp = COPY $w0; dead $wzr = SUBSWri %x, {}, 0, implicit-def $nzcv
bb.1:; %r:gpr32 = CSINCWr $wzr, $wzr, 0, implicit $nzcv""".format
    texts = (mir(body(n)).replace("tracksRegLiveness: true", "") for n in (1, 2))
    (proof,) = prove(*map(mirtool.loads, texts))
    assert proof.verdict == "unsupported"
    assert "SUBSWri" in proof.reason


@pytest.mark.parametrize("rest", ["", "; bb.1:"], ids=["one block", "two blocks"])
def test_a_constant_is_known_by_its_value(mir, rest):
    text = mir(f"%k:_(p0) = G_CONSTANT_POOL %const.0; $x0 = COPY %k{rest}")
    texts = [
        text.replace("stack:", f"constants: [{{id: 0, value: i32 {n}}}]\nstack:") for n in "12"
    ]
    assert prove(*map(mirtool.loads, texts))[0].verdict == "unsupported"
    renumbered = texts[0].replace("{id: 0, value", "{id: 5, value").replace("%const.0", "%const.5")
    assert prove(mirtool.loads(renumbered), mirtool.loads(texts[0]))[0].verdict == "proved"


def test_an_opaque_operation_may_lose_a_flag_but_not_gain_one(proof_of):
    plain, flagged = (f"%r:_(s32) = {flag}G_FSIN %a" for flag in ("", "nnan "))
    assert proof_of(flagged, plain).verdict == "proved"
    assert proof_of(flagged, f"{UNDEF}{flagged}").verdict == "proved"
    assert proof_of(plain, flagged).verdict == "unsupported"


def test_what_llc_renumbers_is_no_change(mir, llc):
    text = mir(f"{SLOT}$x0 = COPY %s; %r:_(s32) = G_LOAD %p :: (load (s32), !range !1)")
    loads = "%a = load i32, ptr @g, !range !1  %b = load i32, ptr @g, !range !0"
    text = text.replace("ret void }", f"{loads}  ret void }}\n  !1 = !{{i32 0, i32 200}}")
    text = text.replace("%stack.0", "%stack.2").replace("{ id: 0", "{ id: 2")
    printed = llc.reprint(text, "-mtriple=aarch64").output
    assert "%stack.0" in printed and "(s32), !range !0" in printed
    assert prove(mirtool.loads(text), mirtool.loads(printed))[0].verdict == "proved"


def test_testing_is_not_a_proof(proof_of):
    assert proof_of(*PROVED["a branch"], seconds=0).verdict == "undecided"
    assert proof_of(*WRONG_VALUE["one input in four billion"], seconds=0).verdict == "undecided"
    assert proof_of(*WRONG_VALUE["an operand"], seconds=0).verdict == "wrong-value"


@pytest.mark.parametrize("before", ["%r:_(s32) = G_UDIV %a, %zero", "%x:_(s32) = G_ADD %a, %b"])
def test_an_empty_proof_is_called_so(proof_of, before):
    proof = proof_of(before, "")
    assert (proof.verdict, proof.is_empty) == ("proved", True)
    assert "empty" in proof.reason


def test_the_first_difference_is_the_cause(proof_of):
    body = "%x:_(s32) = {} %a, %one; %dead:_(s32) = {} %a, %b; %r:_(s32) = G_XOR %x, %b".format
    first = proof_of(body("G_ADD", "G_OR"), body("G_SUB", "G_AND")).counterexample.first_difference
    assert (first.register, first.opcode) == ("%x", "G_SUB")
    assert int(first.before, 16) - int(first.after, 16) == 2


def test_new_poison_is_traced_to_its_flag(proof_of):
    widened = "%x:_(s64) = G_ANYEXT %a; %y:_(s64) = nsw G_ADD %x, %four; %r:_(s32) = G_TRUNC %y"
    proof = proof_of("%k:_(s32) = G_TRUNC %four; %r:_(s32) = nsw G_ADD %a, %k", widened)
    first = proof.counterexample.first_difference
    assert (proof.verdict, first.register, first.flags) == ("more-poison", "%y", ("nsw",))


def test_a_pass_may_align_a_stack_object_further(mir):
    before = mir(f"{SLOT}$x0 = COPY %s")
    after = before.replace("alignment: 8", "alignment: 16")
    assert prove(mirtool.loads(before), mirtool.loads(after))[0].verdict == "proved"


def test_a_call_that_keeps_its_argument_has_no_new_result(proof_of):
    before, after = PROVED["a call of memcpy"]
    assert proof_of(before, after.replace("aapcs", "aapcs_thisreturn")).verdict == "proved"


def test_no_wrong_edit_is_proved(mir):
    verdicts = []
    for seed, (before, after) in enumerate(PROVED.values()):
        old, new = (mirtool.loads(mir(body)) for body in (before, after))
        selection = select_target(old, TargetOptions())
        for edited in wrong_edits(old.functions[0], new, new.functions[0], selection, seed, 2):
            proof = prove_function(
                old.functions[0], edited, selection, effort=Effort(seconds=0.3, samples=0)
            )
            verdicts.append(proof.verdict)
    assert len(verdicts) >= 8
    assert "proved" not in verdicts
