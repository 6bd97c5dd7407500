import pytest

from mirtool.pipeline import PipelineOptions, machine_pass, run_pipeline


def faults(llc, file, **options):
    result = run_pipeline(file.read_text(), PipelineOptions(prove=True, **options), llc=llc, jobs=1)
    found = [(each.verdict, each.stage) for each in result.proofs if each.is_fault]
    assert result.ok == (not found)
    assert result.proofs and all(each.verdict != "unsupported" for each in result.proofs)
    return found


@pytest.mark.parametrize(
    ("file", "version", "fault"),
    [
        ("bitreverse-24.ll", 23, ("wrong-value", "legalizer")),
        ("poison-only.mir", 23, ("more-poison", "aarch64-prelegalizer-combiner")),
        ("lea-symbol-dropped.mir", 22, ("wrong-value", "x86-fixup-leas")),
        ("lea-symbol-dropped.mir", 23, None),
    ],
)
def test_the_guilty_pass_of_a_real_miscompile_is_named(llc_of, corpus, file, version, fault):
    stop = "legalizer" if file.endswith(".ll") else None
    found = faults(llc_of(version), corpus / "miscompiles" / file, stop_after=stop)
    assert set(found) == ({fault} if fault else set())


def test_a_python_pass_is_proved_and_the_verdict_stands_on_one_line(llc, corpus, cli, tmp_path):
    (tmp_path / "plugin.py").write_text(
        "from mirtool.pipeline import machine_pass\n"
        "@machine_pass('slip')\n"
        "def slip(function, context):\n"
        "    for each in function.instructions():\n"
        "        each.opcode = each.opcode.replace('G_MUL', 'G_ADD')\n"
    )
    file = corpus / "miscompiles/poison-only.mir"
    result = cli("run", file, "--prove", "--passes", "slip", "--plugin", tmp_path / "plugin.py")
    assert result.status == 1
    assert "\nmul_minus_one_nuw: wrong-value at slip: " in result.out


def test_a_python_pass_over_selected_code_is_run(llc, corpus):
    @machine_pass("slip", after="finalize-isel")
    def slip(function, context):
        for each in function.instructions():
            each.opcode = each.opcode.replace("XOR", "OR")

    text = 'target triple = "riscv64"\ndefine i64 @f(i64 %a, i64 %b) {\n'
    text += "  %r = xor i64 %a, %b\n  ret i64 %r\n}\n"
    options = PipelineOptions(prove=True, stop_after="opt-phis")
    result = run_pipeline(text, options, llc=llc, plugins=[slip], jobs=1)
    assert [each.stage for each in result.proofs if each.is_fault] == ["slip"]


def test_an_optional_pass_is_blamed_among_other_functions(llc_of, corpus):
    text = (corpus / "miscompiles/lea-symbol-dropped.mir").read_text()
    text += "---\nname: g\nbody: |\n  bb.0:\n    RET64\n"
    options = PipelineOptions(prove=True, start_after="postrapseudos")
    proofs = run_pipeline(text, options, llc=llc_of(22), jobs=1).proofs
    assert [(each.function, each.stage) for each in proofs if each.is_fault] == [
        ("f", "x86-fixup-leas")
    ]


def test_a_required_pass_is_not_blamed_for_the_code_without_it(llc):
    text = "# RUN: llc -mtriple=x86_64 -run-pass=postrapseudos %s\n---\nname: f\n"
    text += "tracksRegLiveness: true\nbody: |\n  bb.0:\n    liveins: $rdi\n"
    text += "    $rax = COPY $rdi\n    RET64 $rax\n"
    (proof,) = run_pipeline(text, PipelineOptions(prove=True), llc=llc).proofs
    assert (proof.verdict, proof.stage) == ("unsupported", "postrapseudos")


RANGED = """\
# RUN: llc -mtriple=aarch64 -run-pass=aarch64-prelegalizer-combiner %s
--- |
  define void @f(ptr %p) {
    %a = load i32, ptr %p, !range !1
    %b = load i32, ptr %p, !range !0
    ret void
  }
  !0 = !{i32 0, i32 2}
  !1 = !{i32 0, i32 200}
...
---
name: f
tracksRegLiveness: true
body: |
  bb.0:
    liveins: $x0
    %p:_(p0) = COPY $x0
    %r:_(s32) = G_LOAD %p :: (load (s32), !range !1)
    %s:_(s32) = COPY %r
    $w0 = COPY %s
    RET_ReallyLR implicit $w0
"""


def test_metadata_that_llc_renumbers_is_no_fault_of_a_pass(llc_of, cli, tmp_path):
    (file := tmp_path / "ranged.mir").write_text(RANGED)
    assert faults(llc_of(22), file) == []
    result = cli("reduce", file, "--llc", llc_of(22).path, "-o", tmp_path / "out.mir")
    assert "there is no failure to keep" in result.err
