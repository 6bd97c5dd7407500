"""What the parser of LLVM IR allows in some versions and not in others."""

from mirtool.dialect.feature import FeatureRow


def _module(*lines: str) -> str:
    return "--- |\n" + "".join(f"  {line}\n" for line in lines) + "...\n"


def _body(instruction: str, since: int) -> FeatureRow:
    return FeatureRow(_module(f"define void @f(i8* %p) {{ {instruction}  ret void }}"), since=since)


def _attribute(
    text: str, since: int, place: str = "declare void @f() {}"
) -> tuple[str, FeatureRow]:
    name = text.partition("(")[0]
    return f"the attribute '{name}'", FeatureRow(_module(place.format(text)), since=since)


def _expressions(opcodes: str, type: str, operands: str, until: int) -> dict[str, FeatureRow]:
    return {
        f"the constant expression '{opcode}'": FeatureRow(
            _module(f"@g = global {type} {opcode} {operands}"), until=until
        )
        for opcode in opcodes.split()
    }


def _subprogram(fields: str = "", *nodes: str) -> str:
    return _module(f'!0 = distinct !DISubprogram(name: "f"{fields})', *nodes)


_MASKED_STORE = "@llvm.masked.store.v1i8.p0"
_ON_POINTER = "declare void @f(i8* {})"
_TYPE = ", type: !DISubroutineType(types: null)"
_LOCATION = "!1 = !DILocation(line: 1, scope: !0, {}: 1)"

IR_FORMS = {
    **_expressions("udiv sdiv urem srem", "i8", "(i8 1, i8 1)", 14),
    **_expressions("fadd fsub fmul fdiv frem", "float", "(float 1.0, float 1.0)", 14),
    **_expressions("extractvalue", "i8", "({i8} undef, 0)", 14),
    **_expressions("insertvalue", "{i8}", "({i8} undef, i8 1, 0)", 14),
    **_expressions("fneg", "float", "(float 1.0)", 15),
    **_expressions("select", "i8", "(i1 true, i8 1, i8 1)", 16),
    **_expressions("and or lshr ashr", "i8", "(i8 1, i8 1)", 17),
    **_expressions("zext sext", "i16", "(i8 1 to i16)", 17),
    **_expressions("fptrunc", "half", "(float 1.0 to half)", 17),
    **_expressions("fpext", "double", "(float 1.0 to double)", 17),
    **_expressions("fptoui fptosi", "i8", "(float 1.0 to i8)", 17),
    **_expressions("uitofp sitofp", "float", "(i8 1 to float)", 17),
    **_expressions("icmp", "i1", "eq (i8 1, i8 1)", 18),
    **_expressions("fcmp", "i1", "oeq (float 1.0, float 1.0)", 18),
    **_expressions("shl", "i8", "(i8 1, i8 1)", 18),
    **_expressions("mul", "i8", "(i8 1, i8 1)", 20),
    **dict(
        (
            _attribute('allockind("free")', 15),
            _attribute("allocalign", 15, "declare void @f(i8 {})"),
            _attribute("allocptr", 15, _ON_POINTER),
            _attribute("memory(none)", 16),
            _attribute("nofpclass(nan)", 17, "declare void @f(float {})"),
            _attribute("dead_on_unwind", 18, _ON_POINTER),
            _attribute("writable", 18, _ON_POINTER),
            _attribute("range(i8 0, 1)", 19, "declare void @f(i8 {})"),
            _attribute("initializes((0, 1))", 19, _ON_POINTER),
            _attribute("captures(none)", 20, _ON_POINTER),
            _attribute("dead_on_return", 21, _ON_POINTER),
            _attribute("nocreateundeforpoison", 22),
            _attribute("denormal_fpenv(preservesign)", 23),
        )
    ),
    "a kind of 'uwtable'": FeatureRow(_module("declare void @f() uwtable(sync)"), since=15),
    "the memory location 'errnomem'": _attribute("memory(errnomem: read)", 21)[1],
    "the memory location 'target_mem'": _attribute("memory(target_mem: read)", 23)[1],
    "a numbered memory location 'target_mem'": _attribute("memory(target_mem0: read)", 22)[1],
    "the type 'ptr'": FeatureRow(_module("declare ptr @f()"), since=15),
    "the type 'x86_mmx'": FeatureRow(_module("declare x86_mmx @f()"), until=19),
    "the instruction 'ptrtoaddr'": FeatureRow(
        _module("define void @f(ptr %p) { ptrtoaddr ptr %p to i64  ret void }"),
        "-mtriple=x86_64",
        since=22,
    ),
    "the flag 'disjoint' of 'or'": _body("or disjoint i8 1, 2", 18),
    "the flag 'nneg' of 'zext'": _body("zext nneg i8 1 to i16", 18),
    "the flag 'nneg' of 'uitofp'": _body("uitofp nneg i8 1 to float", 19),
    "the flag 'samesign' of 'icmp'": _body("icmp samesign eq i8 1, 1", 20),
    "a flag of 'trunc'": _body("trunc nuw i16 1 to i8", 19),
    "a wrapping flag of 'getelementptr'": _body("getelementptr nuw i8, i8* %p, i8 1", 19),
    "a 'splat' constant": FeatureRow(_module("@g = global <2 x i8> splat (i8 1)"), since=18),
    "a debug record": FeatureRow(
        _subprogram(
            _TYPE,
            "define void @f() { #dbg_label(!1, !2)  ret void }",
            '!1 = !DILabel(scope: !0, name: "a", file: null, line: 1)',
            "!2 = !DILocation(scope: !0)",
        ),
        since=19,
    ),
    "the field 'keyInstructions'": FeatureRow(
        _subprogram(f"{_TYPE}, keyInstructions: true"), since=21
    ),
    "the field 'atomGroup'": FeatureRow(
        _subprogram(_TYPE, _LOCATION.format("atomGroup")), since=21
    ),
    "the field 'atomRank'": FeatureRow(_subprogram(_TYPE, _LOCATION.format("atomRank")), since=21),
    "a lifetime marker without a size": FeatureRow(
        _module(
            "declare void @llvm.lifetime.end.p0(ptr)",
            "define void @f() { call void @llvm.lifetime.end.p0(ptr poison)  ret void }",
        ),
        since=22,
    ),
    "a masked access without an alignment operand": FeatureRow(
        _module(
            f"declare void {_MASKED_STORE}(<1 x i8>, ptr, <1 x i1>)",
            "define void @f(<1 x i8> %v, ptr %p, <1 x i1> %m) {",
            f"  call void {_MASKED_STORE}(<1 x i8> %v, ptr %p, <1 x i1> %m)  ret void }}",
        ),
        since=22,
    ),
    "an IR float written as bits or as a word": FeatureRow(
        _module("@g = global half +inf"), since=23
    ),
    "an IR float that its type cannot hold": FeatureRow(_module("@g = global float 0.1"), since=23),
    "a DISubprogram without a type": FeatureRow(_subprogram(), until=22),
    "a !dbg that is not a DILocation": FeatureRow(
        _module("define void @f() { ret void, !dbg !0 }", "!0 = !{}"), until=22
    ),
    "a target feature without a sign": FeatureRow(
        _module('define void @f() "target-features"="," { ret void }'), until=21
    ),
    "a required work-group size without a flat one": FeatureRow(
        _module(
            "define void @f() !reqd_work_group_size !0 { ret void }", "!0 = !{i32 1, i32 1, i32 1}"
        ),
        "-mtriple=amdgcn",
        until=22,
    ),
}
"""The forms that `mirtool.ir.forms` finds."""


IR_FEATURES = {
    **IR_FORMS,
    "ir-unused-intrinsics-of-any-type": FeatureRow(
        _module("declare void @llvm.ctpop.i8()"), until=22
    ),
    "ir-skipped-local-numbers": FeatureRow(
        _module("define i32 @f() { %5 = add i32 1, 1  ret i32 %5 }"), since=18
    ),
    "ir-skipped-global-numbers": FeatureRow(_module("@1 = global i32 0"), since=19),
    "ir-undeclared-intrinsics": FeatureRow(
        _module("define void @f() { call void @llvm.trap()  ret void }"), since=18
    ),
    # Other versions also accept retired names that they auto-upgrade, which no table lists.
    "ir-undeclared-intrinsics-must-exist": FeatureRow(
        _module("define void @f() { call void @llvm.no.such.name()  ret void }"),
        refusal="use of undefined value",
        since=19,
        until=21,
    ),
}
