"""Whole files: LLVM's YAML, comments, dialects, and llc's own output."""

import re

import pytest

import mirtool
from mirtool import model as m
from mirtool.roundtrip import check_module
from mirtool.syntax import from_json, to_json

X86 = "-mtriple=x86_64--"
BODY = "body: |\n  bb.0:\n    RET64\n"
IR = '  define void @f() {\n  %"a:b" = alloca i8\n  %"?c" = alloca i8\n  ret void }\n'

ACCEPTED = {
    "no markers": f"name: f\n{BODY}",
    "no start after an end": f"name: f\n...\nname: g\n{BODY}",
    "no marker after the IR": f"--- |\n{IR}name: f\n",
    "folded IR": "--- >\n  ; one\n  comment\n\n  define void @f() { ret void }\n",
    "empty documents": "---\n...\n---\n# c\n---\nname: f\n...\n...\n",
    "a directive": "%YAML 1.2\n---\nname: f\n",
    "comments on markers": f"--- # a\nname: f\n{BODY}... # b\n",
    "all in braces": '--- {name: f, body: "bb.0:\\n  RET64"}\n',
    "indented keys": "  name: f\n  body: |\n    bb.0:\n      RET64\n",
    "the body first": f"{BODY}name: f\n",
    "the body's bar on its own line": "name: f\nbody:\n  |\n  bb.0:\n    RET64\n",
    "an indentation indicator": "name: f\nbody: |2-\n    bb.0:\n  RET64\n",
    "a comment that ends the body": f"name: f\n{BODY}# c\nalignment: 4\n",
    "tabs": "name:\tf\nliveins:\n  -\t{ reg: $rdi }\nbody: |\n  bb.0:\n  \tRET64\t\n",
    "typed by the key": "name: 010\nlegalized: Yes\nalignment: 016\nframeInfo: {stackSize: 010}\n",
    "left out": "name: null\nregisters:\nstack: ~\nframeInfo:\nisSSA: <none>\n",
    "an anchor and a tag": "name: &a !!str f\n",
    "a pair in brackets": "name: f\nliveins: [ reg: $rdi ]\n",
    "a comment without a space": "name: 'f'#a\nliveins: []#b\n",
    "Unicode's line ends": "name: a\u2028b # c\x85d\n",
    "colons in braces": f"--- |\n{IR}---\nname: f\n"
    "stack: [{id: 0, name: a:b, size: 1}, {id: 1, name: ?c, size: 1}]\n",
    "lists over several lines": "name: f\nbody: |\n  bb.0:\n    liveins: $rdi\n"
    "    successors: %bb.0\n    liveins:\n    liveins: $rsi\n    successors: %bb.1\n"
    "    JCC_1 %bb.0, 4, implicit undef $eflags\n  bb.1: RET64\n",
    "a bundle on one line": "name: f\nbody: |\n  bb.0:\n    BUNDLE { NOOP\n    } RET64\n",
}


@pytest.mark.parametrize("text", ACCEPTED.values(), ids=ACCEPTED)
def test_what_llc_accepts_is_kept_and_stable(text):
    module = mirtool.loads(text)
    assert mirtool.dumps(module) == text
    assert check_module(module, mirtool.TargetOptions(mtriple="x86_64--")).mismatches == []


@pytest.mark.parametrize("text", ACCEPTED.values(), ids=ACCEPTED)
def test_llc_reads_the_canonical_print_as_it_reads_the_text(text, llc):
    written = llc.reprint(text, X86)
    assert written.ok, written.stderr
    assert (
        llc.reprint(mirtool.dumps(mirtool.loads(text), "canonical"), X86).output == written.output
    )


def test_scalars_are_typed_by_their_key():
    [f] = mirtool.loads(ACCEPTED["typed by the key"]).functions
    assert (f.name, f.legalized, f.alignment, f.frame_info.stack_size) == ("010", True, 16, 8)
    [f] = mirtool.loads(ACCEPTED["left out"]).functions
    assert (f.name, f.registers, f.stack, f.is_ssa, f.liveins) == ("null", [], [], None, None)


COMMENTED = """\
# RUN: llc %s

# The file.
--- |
  define void @f() { ret void } ; IR
...
# Above f.
---
# CHECK-LABEL: name: f
name:            f # the name
registers:
  # The first.
  - { id: 0, class: gr32 } # an entry
futureKey:       [ a, '#b' ]
body:             | # the body
  ; Above the label.
  bb.0: ; the label
    ; Above the successors.
    successors: %bb.0 ; a loop
    liveins: $edi ; one
  
    ; CHECK: COPY
    %0 = COPY $edi /* in */ ; out
    ; The last word.
# After the body.
...
# The end.
"""  # noqa: W293


def test_comments_belong_to_their_nodes():
    module = mirtool.loads(COMMENTED)
    [f] = module.functions
    [block] = f.blocks
    assert module.comments == ["# RUN: llc %s", "", "# The file."]
    assert f.comments == {
        "---": m.Comments(("# Above f.",)),
        "name": m.Comments(("# CHECK-LABEL: name: f",), "# the name"),
        "body": m.Comments((), "# the body"),
        "...": m.Comments(("# After the body.",)),
    }
    assert f.registers[0].comments == {"-": m.Comments(("# The first.",), "# an entry")}
    assert f.unknown == {"futureKey": ["a", "#b"]}
    assert block.comments == m.Comments(("; Above the label.",), "; the label")
    assert block.successors_comments == m.Comments(("; Above the successors.",), "; a loop")
    assert block.instructions[0].comments == m.Comments(("; CHECK: COPY",), "; out")
    assert block.instructions[0].operands[1].comment == "in"
    assert (f.body_end_comments, module.end_comments) == (("; The last word.",), ["# The end."])
    assert mirtool.dumps(module, "canonical") == COMMENTED


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("  -\n", [{}]),
        ("  - a\n  -\n  - b\n", ["a", {}, "b"]),
        ("  - -\n", [[{}]]),
        ("  - inner:\n      -\n", [{"inner": [{}]}]),
    ],
)
def test_an_empty_entry_under_an_unknown_key_is_a_mapping_with_no_keys(written, value):
    module = mirtool.loads(f"---\nname: f\nfutureKey:\n{written}...\n")
    assert module.functions[0].unknown == {"futureKey": value}
    assert mirtool.loads(mirtool.dumps(module, "canonical")) == module


def test_none_in_a_list_under_an_unknown_key_is_not_dropped():
    module = mirtool.loads("---\nname: f\n...\n")
    module.functions[0].unknown["futureKey"] = ["a", None]
    assert "[ a, {  } ]" in mirtool.dumps(module, "canonical")


@pytest.mark.parametrize("line", ["body: |# c", "body: > # c", "body: |2 # c", "futureKey: | # c"])
def test_the_comment_of_an_empty_block_of_text_is_kept(line):
    [f] = mirtool.loads(f"---\nname: f\n{line}\n...\n").functions
    assert f.comments == {line.partition(":")[0]: m.Comments((), "# c")}


SAVED = {
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "BOM": lambda text: f"\ufeff{text}",
    "no last newline": lambda text: text.removesuffix("\n"),
    "tabs": lambda text: text.replace(":            ", ":\t").replace(" = ", "\t=\t"),
}


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_a_file_as_people_save_it_is_the_same_module(save):
    module = mirtool.loads(save(COMMENTED))
    assert module == mirtool.loads(COMMENTED)
    assert mirtool.dumps(module) == save(COMMENTED)


OLD = """\
---
name:            f
alignment:       4
frameInfo:
  savePoint:       '%bb.0'
stack:
  - { id: 0, size: 4, stack-id: 0 }
body:             |
  bb.0 (address-taken, align 3):
    DBG_VALUE debug-use $edi, debug-use $noreg, !1, !DIExpression()
    $eax = fpexcept MOV32rm %stack.0, 1, $noreg, 0, $noreg :: (load 4 from %stack.0)

...
"""


def test_an_old_dialect_stays_as_it_is():
    module = mirtool.loads(OLD)
    assert module.functions[0].blocks[0].instructions[1].memory[0].size == 4
    assert mirtool.dumps(module, "canonical") == OLD


def test_syntax_newer_than_any_release_is_known_and_stable(corpus):
    paths = sorted(corpus.glob("field-reports/new-*.mir"))
    assert len(paths) >= 11
    for path in paths:
        module = mirtool.load(path)
        assert '"unknown":' not in module.model_dump_json(), path.name
        assert check_module(module).mismatches == [], path.name


@pytest.mark.parametrize("style", ["preserve", "canonical", "simple"])
def test_failed_isel_survives_each_style(style, corpus):
    module = mirtool.load(corpus / "valid/x86_64-gives-up-failed-isel.mir")
    again = mirtool.loads(mirtool.dumps(module, style))

    def failed(module):
        functions = [function for function in module.functions if function.failed_isel]
        return [(i.opcode, [d.type for d in i.defs]) for f in functions for i in f.instructions()]

    assert failed(again) == failed(module)
    assert any(types and types[0] for _, types in failed(again))


def disturbed(text):
    """With other spacing, so that a printer which echoed its input would fail."""
    ir, marker, functions = text.partition("\n...\n")
    functions = re.sub(r"(?m)^(\w+): +(\w+)$", r"\1:  \2", functions)
    return ir + marker + re.sub(r"(?m)^(    [^\"`;\n]*?) = ", r"\1  =  ", functions)


def test_the_corpus_prints_back_byte_for_byte(corpus):
    for path in corpus.glob("valid/*.mir"):
        text = path.read_text()
        assert mirtool.dumps(mirtool.loads(disturbed(text)), "canonical") == text, path.name


CALLS = """
@g = global i32 0
declare i32 @h(i32, i32, i32, i32, i32, i32, i32, double)
define i32 @"a b"(i32 %x) !dbg !3 {
  %slot = alloca [8 x i32], addrspace(5)
  store volatile i32 %x, ptr addrspace(5) %slot, !dbg !4
  call void asm sideeffect "nop", "r"(i32 %x)
  switch i32 %x, label %d [i32 0, label %a  i32 1, label %b  i32 2, label %c  i32 3, label %e]
a: %r = call i32 @h(i32 %x, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, double 1.1), !dbg !4
   ret i32 %r
b: %v = load atomic i32, ptr @g seq_cst, align 4
   ret i32 %v
c: ret i32 7
e: ret i32 %x
d: unreachable
}
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1)
!1 = !DIFile(filename: "a.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", type: !DISubroutineType(types: !{}), unit: !0)
!4 = !DILocation(line: 1, scope: !3)
"""


TARGETS = [
    ("-mtriple=x86_64--", "-emit-call-site-info"),
    ("-mtriple=aarch64--", "-emit-call-site-info", "-simplify-mir"),
    ("-mtriple=armv7--",),
    ("-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx900"),
]


@pytest.mark.parametrize("target", TARGETS, ids=lambda flags: flags[0])
@pytest.mark.parametrize("stop", ["finalize-isel", "postrapseudos"])
def test_the_output_of_each_llc_prints_back_byte_for_byte(each_llc, target, stop):
    printed = each_llc.run(CALLS, *target, f"-stop-after={stop}", language="ir")
    assert printed.ok, printed.stderr
    assert mirtool.dumps(mirtool.loads(disturbed(printed.output)), "canonical") == printed.output


def test_a_list_can_start_on_the_line_of_its_key(llc):
    text = "name: f\nliveins: - reg: '$x0' # One.\n         - reg: '$x1'\nalignment: 4\nbody: |\n"
    assert llc.run(text, "-mtriple=aarch64", "-run-pass=none").ok
    module = mirtool.loads(text)
    [function] = module.functions
    assert [(each.reg, each.line_of("reg")) for each in function.liveins] == [
        ("$x0", 2),
        ("$x1", 3),
    ]
    function.alignment = 8
    assert mirtool.dumps(module) == text.replace("alignment: 4", "alignment:       8")


@pytest.mark.parametrize(
    "body",
    [
        "  bb.0:\n    successors: \n  \n    NOOP\n",
        "  bb.0:\n    successors: %bb.1(0x80000000)\n  \n  \n  bb.1:\n",
        "  bb.0:\n    liveins: $eax\n  \n",
    ],
)
def test_the_lists_of_llvm_18_print_back(body):
    text = f"---\nname:            f\nbody:             |\n{body}\n...\n"
    assert mirtool.dumps(from_json(to_json(mirtool.loads(text))), "canonical") == text
