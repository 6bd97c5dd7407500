"""The forms of syntax that some versions read and others do not. The parser reads them all.

A form is named by its keyword, by the `kind` of its operand, or in a few words.
"""

from mirtool.dialect.feature import MAIN, NEVER, FeatureRow

_VALUE = "%0:_(s32) = G_IMPLICIT_DEF"
_POINTER = "%0:_(p0) = G_IMPLICIT_DEF"
_AMDGPU = "-mtriple=amdgcn -mcpu=gfx1100"
_X86 = "-mtriple=x86_64"


def _unverified(*lines: str, label: str = "bb.0") -> str:
    """A file that llc parses but does not verify, since GlobalISel has failed on its function."""
    body = "".join(f"    {line}\n" for line in lines)
    ir = '  define void @f() {\n  entry:\n    br label %"a b"\n  "a b":\n    ret void\n  }\n'
    header = "name: f\nfailedISel: true\n"
    return f"--- |\n{ir}  !0 = !{{}}\n...\n---\n{header}body: |\n  {label}:\n{body}...\n"


def _flag(word: str, since: int, until: int | None = None) -> tuple[str, FeatureRow]:
    return word, FeatureRow(_unverified(f"{word} KILL"), since=since, until=until)


def _attachment(text: str, since: int) -> tuple[str, FeatureRow]:
    return text.split()[0], FeatureRow(_unverified(f"KILL {text}"), since=since)


def _label(text: str, since: int, until: int | None = None) -> tuple[str, FeatureRow]:
    sample = _unverified(label=f"bb.0 (align 4, {text})")
    return text.split()[0], FeatureRow(sample, since=since, until=until)


def _cfi(text: str, since: int) -> tuple[str, FeatureRow]:
    """A sample for a CFI directive. No register is on every target, so it names `$noreg`.

    An llc that objects to `$noreg` has parsed the directive.
    """
    refusal = "invalid DWARF register" if "$noreg" in text else None
    return text.split()[0], FeatureRow(f"CFI_INSTRUCTION {text}", refusal=refusal, since=since)


def _load(memory: str, since: int) -> FeatureRow:
    return FeatureRow(
        _unverified(_POINTER, f"%1:_(s32) = G_LOAD %0 :: (load {memory})"), since=since
    )


def _shuffle(result: str, mask: str) -> str:
    vector = "%0:_(<2 x s32>) = G_IMPLICIT_DEF"
    return f"{vector}\n%1:_({result}) = G_SHUFFLE_VECTOR %0, %0, shufflemask({mask})"


def _subreg_to_reg(operands: str) -> str:
    return f"%0:gr64 = SUBREG_TO_REG {operands}undef %1:gr32, %subreg.sub_32bit"


_KEYWORDS = (
    *(_flag(word, 8) for word in ("nuw", "nsw", "exact")),
    _flag("fpexcept", 9, 9),
    _flag("nofpexcept", 10),
    _flag("unpredictable", 17),
    _flag("noconvergent", 17),
    _flag("nneg", 19),
    _flag("disjoint", 19),
    _flag("nusw", 21),
    _flag("samesign", 20),
    _flag("inbounds", 22),
    _flag("lr-split", 23),
    _flag("nomerge", NEVER),
    _attachment("pre-instr-symbol <mcsymbol a>", 8),
    _attachment("post-instr-symbol <mcsymbol a>", 8),
    _attachment("heap-alloc-marker !0", 10),
    _attachment("debug-instr-number 1", 12),
    _attachment("pcsections !0", 16),
    _attachment("cfi-type 1", 16),
    _attachment("deactivation-symbol @f", 22),
    _attachment("mmra !0", 23),
    _label("address-taken", 0, 15),
    _label("ehfunclet-entry", 11),
    _label("bbsections Cold", 11),
    _label("inlineasm-br-indirect-target", 14),
    _label("machine-block-address-taken", 16),
    _label('ir-block-address-taken %ir-block."a b"', 16),
    _label("bb_id 0", 16),
    _label("call-frame-size 0", 18),
    _label("ehscope-entry", 22),
    _label("label-must-be-emitted", MAIN),
    _label("cleanup-funclet-entry", MAIN),
    _label("ehcont-target", MAIN),
    _label("max-bytes-for-alignment 2", MAIN),
    _cfi("llvm_def_aspace_cfa $noreg, 0, 0", 13),
    _cfi("negate_ra_sign_state_with_pc", 20),
    _cfi("llvm_register_pair $noreg, $noreg, 32, $noreg, 32", 23),
    _cfi("llvm_vector_registers $noreg, $noreg, 0, 32", 23),
    _cfi("llvm_vector_offset $noreg, 32, $noreg, 32, 0", 23),
    _cfi("llvm_vector_register_mask $noreg, $noreg, 32, $noreg, 32", 23),
    _cfi("set_ra_state 1, 0", MAIN),
)

FORMS: dict[str, FeatureRow] = {
    **dict(_KEYWORDS),
    # Operands.
    "shuffle-mask": FeatureRow(_shuffle("<2 x s32>", "0, 1"), since=10),
    "debug-instr-ref": FeatureRow("KILL dbg-instr-ref(1, 0)", since=16),
    "lane-mask": FeatureRow("KILL lanemask(1)", since=22),
    "asm-flags": FeatureRow('INLINEASM &"", sideeffect attdialect', since=23),
    "asm-group": FeatureRow('INLINEASM &"", 0, imm, 1', since=23),
    "a group of several operands in words": FeatureRow(
        'INLINEASM &"", 0, mem:m, $noreg, $noreg', since=NEVER
    ),
    "a typed number or a mask in inline assembly": FeatureRow(
        'INLINEASM &"", 1, 13, i32 1', until=22
    ),
    "a shuffle mask of one element": FeatureRow(_shuffle("s32", "0"), since=10, until=21),
    "a scalable type": FeatureRow("%0:_(<vscale x 2 x s32>) = G_IMPLICIT_DEF", since=18),
    "a type with i, f or bf": FeatureRow("%0:_(i32) = G_IMPLICIT_DEF", since=23),
    "a type after a tie": FeatureRow(
        f'{_VALUE}\nINLINEASM &"", 0, 10, def %1:_(s32), 2147483657, %0(tied-def 3)(s32)',
        since=NEVER,
    ),
    "a float written as f0x bits": FeatureRow(
        "%0:_(s32) = G_FCONSTANT float f0x3F800000", since=23
    ),
    "a float written as a word": FeatureRow("%0:_(s64) = G_FCONSTANT double +inf", since=NEVER),
    "a float that its type cannot hold": FeatureRow("%0:_(s32) = G_FCONSTANT float 0.1", since=23),
    "a CFI offset beyond 32 bits": FeatureRow(
        "CFI_INSTRUCTION def_cfa_offset 4294967296", since=MAIN
    ),
    "a counter's name in a wait": FeatureRow("S_WAITCNT .Vmcnt_0", _AMDGPU, since=23),
    "a delay in words": FeatureRow("S_DELAY_ALU .id0_VALU_DEP_1", _AMDGPU, since=19),
    "SUBREG_TO_REG with an immediate": FeatureRow(_subreg_to_reg("0, "), _X86, until=22),
    "SUBREG_TO_REG without an immediate": FeatureRow(_subreg_to_reg(""), _X86, since=23),
    "an offset after a stack object": FeatureRow(
        "stack: [{id: 0, size: 4}]\nbody: |\n  bb.0:\n    KILL %stack.0 + 3", since=NEVER
    ),
    "an offset after a jump table": FeatureRow(
        "jumpTable: {kind: inline, entries: [{id: 0}]}\nbody: |\n bb.0:\n  KILL %jump-table.0 + 3",
        since=NEVER,
    ),
    # Memory operands.
    "basealign": _load("4, basealign 8", 12),
    "a type as a memory operand's size": _load("(s32)", 13),
    "a pointer that is poison": _load("(s32) from `ptr poison`", 20),
    "!noalias.addrspace": _load("(s32), !noalias.addrspace !0", 22),
    "!mem.cache_hint": _load("(s32), !mem.cache_hint !0", MAIN),
    "a space between a comment and '::'": FeatureRow(
        f"{_POINTER}\n%1:_(s32) = G_LOAD %0 /* a */ :: (load (s32))", since=20
    ),
    # Labels and the header.
    "a block's name in quotes": FeatureRow(_unverified(label='bb.0."a b"'), since=MAIN),
    "a save or restore point as text": FeatureRow("frameInfo: {savePoint: ''}", until=21),
    "a list of save or restore points": FeatureRow("frameInfo: {savePoint: []}", since=22),
    "a constant that is poison or zeroinitializer": FeatureRow(
        "constants: [{id: 0, value: i8 zeroinitializer}]", since=20
    ),
    "a stack's number": FeatureRow("stack: [{id: 0, size: 4, stack-id: 0}]", until=8),
    "an alignment as a logarithm": FeatureRow("alignment: 3", until=9),
    "a key that is given twice": FeatureRow("legalized: true\nlegalized: true", until=16),
}
