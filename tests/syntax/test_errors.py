"""Each mistake has its message, line and column. `»` marks the place."""

import pytest

import mirtool
from mirtool.syntax import format_instruction

BODY = "name: f\nbody: |\n"

INSTRUCTIONS = [
    ("%0 »COPY %1", "expected '=' after the registers"),
    ("%0 =»", "expected an opcode, found the end of the line"),
    ("%0 = »nsww ADD %1", "did you mean 'nsw'?"),
    ("OP %0 »%1", "expected ',' before the next operand"),
    ("OP »?", "expected an operand"),
    ("OP ».", "expected an operand"),
    ("OP »kiled $eax", "did you mean 'killed'?"),
    ("OP killed »1", "expected a register"),
    ("OP killed »killed $eax", "marked 'killed' already"),
    ("OP %0:»1", "expected a register class"),
    ("OP %0. »1", "expected a subregister index"),
    ("OP »%4294967296", "does not fit in 32 bits"),
    ("OP %0(tied-def »x)", "the number of the tied operand"),
    ("OP %0(»int)", "expected a type such as"),
    ("OP %0(»s65536)", "between 1 and 65535"),
    ("OP %0(»p16777216)", "must fit in 24 bits"),
    ("OP %0(<»0 x s32>)", "the number of elements must be between"),
    ("OP %0(<2 »s32>)", "expected 'x' after the number"),
    ("OP %0(<vscale »2 x s32>)", "expected 'x' after 'vscale'"),
    ("OP %0(<2 x s32»)", "expected '>'"),
    ("OP target-flags(a) »$eax", "cannot have target flags"),
    ("OP target-flags(»)", "expected a target flag"),
    ("OP »18446744073709551616", "an immediate must be between"),
    ("OP »i0 1", "no integer type of 0 bits"),
    ("OP i32 »true", "only an i1"),
    ("OP i32 »1.5", "expected a decimal integer"),
    ("OP float »1", "expected a floating-point literal"),
    ("OP intpred(»oeq)", "did you mean 'eq'?"),
    ("OP shufflemask(»a)", "an element's number or 'undef'"),
    ("OP intrinsic(»llvm.trap)", "expected a global"),
    ("OP blockaddress(@f, »%bb.0)", "expected an IR block"),
    ("OP liveout(»%0)", "expected a physical register"),
    ("OP CustomRegMask($a »$b)", "expected ',' or ')'"),
    ("OP @g + »x", "expected an offset"),
    ('OP @g, »"a', 'this " is not closed'),
    ("OP 1 »/* a", "this /* is not closed"),
    ("OP »<0x55d0>", "this is an address"),
    ("OP !DIExpression(»plus)", "a DWARF operation"),
    ("OP dbg-instr-ref(1»)", "expected ','"),
    ("OP pre-instr-symbol »a", "expected a symbol"),
    ("OP debug-instr-number 1, »pcsections !1", "'pcsections' is out of order"),
    ("OP debug-location !1 »!2", "expected the end of the instruction"),
    ("OP debug-location »!DILocation(line: 1)", "needs a 'scope'"),
    ("OP debug-location !DILocation(»lin: 1)", "did you mean 'line'?"),
    ("CFI_INSTRUCTION def_cfa_offset »<mcsymbol >16", "cannot read it"),
    ("CFI_INSTRUCTION escape »16", "a byte in hexadecimal"),
    ("CFI_INSTRUCTION escape »0x100", "a byte must be between 0 and 255"),
    ("INLINEASM &a, »sideefect", "did you mean 'sideeffect'?"),
    ("OP :: »load", "expected '(' to open a memory operand"),
    ("OP :: (»laod (s8))", "did you mean 'load'?"),
    ("OP :: (volatile »volatile load (s8))", "marked volatile already"),
    ("OP :: (load »s8)", "a type in parentheses"),
    ("OP :: (load syncscope(»a) (s8))", "in double quotes"),
    ("OP :: (load (s8) »into %ir.p)", "expected 'from'"),
    ("OP :: (load (s8) from »%p)", "expected a pointer"),
    ("OP :: (load (s8), align »3)", "not a power of two"),
    ("OP :: (load (s8), »allign 4)", "did you mean 'align'?"),
    ("OP :: (load (s8)»", "expected ')' to close the memory operand"),
    ("»# comment", "a comment starts with ';'"),
    ("»}", "closes no bundle"),
    ("»livein: $eax", "did you mean 'liveins'?"),
    ("liveins: $eax »$ecx", "expected ',' or the end of the line"),
    ("successors: »1", "expected a block, such as %bb.0"),
    ("successors: %bb.1(»x)", "expected a probability"),
    ("OP\n    »liveins: $eax", "must come before the block's first instruction"),
    ("OP {\n    »}", "at least one instruction"),
    ("OP {\n    OP »{\n    }", "cannot open inside another"),
    ("OP {\n    OP\n»  bb.1:", "the bundle from line 4 has no '}'"),
    ("$eax = »bb.1:", "label must start its line"),
]

FILES = [
    (BODY + "  »RET64\n", "syntax", "expected a block's label"),
    (BODY + "  bb.0»\n", "syntax", "expected ':' to end the block's label"),
    (BODY + "  »bb.a:\n", "syntax", "a label with a number"),
    (BODY + "  bb.0 (»landingpad):\n", "syntax", "did you mean 'landing-pad'?"),
    (BODY + "  bb.0 (align 4 »landing-pad):\n", "syntax", "expected ',' or ')'"),
    (BODY + "  bb.0 (bbsections »Hot):\n", "syntax", "'Exception', 'Cold' or a section's number"),
    (BODY + "    bb.0:\n  »RET64\n", "yaml", "indented less than the first line of the body"),
    (BODY + "    »\n  bb.0:\n", "yaml", "more spaces than the first line of the body"),
    (BODY + "  bb.0: ; »\x1b[0m\n", "yaml", "the control character '\\x1b'"),
    ("--- |\n    ; a\n»  ; b\n...\n", "yaml", "less than the first line of the LLVM IR"),
    ("name: f\n»--- |\n  ; IR\n", "yaml", "only be the file's first document"),
    ("name: f\nlegalized: »1\n", "invalid-value", "takes true or false, not '1'"),
    ("name: f\n»legalized:\n", "invalid-value", "not nothing"),
    ("name: f\nalignment: »0x10\n", "invalid-value", "takes a whole number"),
    ("name: f\nframeInfo: {stackSize: »-1}\n", "invalid-value", "a number from 0 to"),
    ("name: f\nframeInfo: »[]\n", "invalid-value", "takes a mapping"),
    ("name: f\nstack: »{}\n", "invalid-value", "takes a list, not a mapping"),
    (
        "name: f\nstack: [{id: 0, type: »spil-slot}]\n",
        "invalid-value",
        "did you mean 'spill-slot'?",
    ),
    ("name: f\nregisters:\n  - »{id: 0}\n", "invalid-value", "needs the key 'class'"),
    ("»nme: f\n", "invalid-value", "is it misspelt as 'nme'?"),
    ("name: »[f]\n", "invalid-value", "takes text, not a list"),
    ("name: f\nbody: »[]\n", "invalid-value", "takes a block of text"),
    ("name: f\n»[a]: b\n", "invalid-value", "a key must be a plain word"),
    ("name: f\n»name: g\n", "duplicate-key", "on line 1 already"),
    ("name: f\nnovel:\n  a: 1\n  »a: 2\n", "duplicate-key", "on line 3 already"),
    ("name: f\nnovel: {»[a]: 1}\n", "invalid-value", "a key must be a plain word"),
    ("name: »'f\n", "yaml", "this is not YAML"),
    ("name: &a f\nalignment: »*a\n", "yaml", "does not read YAML aliases"),
    (
        "name: f\nliveins: [{reg: '$a' »virtual-reg: ''}]\n",
        "yaml",
        "expected ',' before the next key",
    ),
    ("name: f\nliveins: [{reg: '$a'} »{reg: '$b'}]\n", "yaml", "the ']' that closes the list"),
    ("name: f\nliveins: [{reg: '$a'»]\n", "yaml", "the '}' that closes the mapping"),
    ("name: f\nframeInfo:\n    hasCalls: true\n  »stackSize: 1\n", "yaml", "check the indentation"),
    ("name: f\nliveins:\n  - {reg: a}\n  »reg: b\n", "yaml", "expected '- ' and another entry"),
    ("  name: f\n»alignment: 4\n", "yaml", "does not fit into the document"),
    *((f"{BODY}  bb.0:\n    {line}\n", "syntax", message) for line, message in INSTRUCTIONS),
]


@pytest.mark.parametrize(("marked", "code", "message"), FILES)
def test_a_mistake_is_reported_once_at_its_place(marked, code, message):
    before = marked.partition("»")[0].split("\n")
    [found] = mirtool.parse(marked.replace("»", ""))[1]
    assert message in found.message
    assert (found.code, found.line, found.column) == (code, len(before), len(before[-1]) + 1)


SEVERAL = """\
---
name: f
alignment: many
legalized: true
body: |
  bb.0:
    $eax = COPY ?
    $ecx = COPY $edi
    BUNDLE ? {
      NOOP
    }
  bb.1 (align):
    RET64
...
---
name: [
...
---
name: h
body: |
  bb.0:
    RET64 1 2
"""


def test_the_parser_goes_on_after_each_mistake():
    module, found = mirtool.parse(SEVERAL)
    assert [(each.line, each.function) for each in found] == [
        *((3, "f"), (7, "f"), (9, "f"), (12, "f"), (16, None), (22, "h"))
    ]
    f, h = module.functions
    assert (f.alignment, f.legalized, f.incomplete, h.name) == (None, True, True, "h")
    assert list(map(format_instruction, f.instructions())) == ["$ecx = COPY $edi", "NOOP", "RET64"]


def test_load_raises_with_every_mistake_and_the_path(tmp_path):
    path = tmp_path / "several.mir"
    path.write_text(SEVERAL)
    with pytest.raises(mirtool.ParseError) as raised:
        mirtool.load(path)
    assert len(raised.value.diagnostics) == 6
    assert str(raised.value).startswith(f"{path}:3:12: error: 'alignment' takes a whole number")
