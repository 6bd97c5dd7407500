"""What the parser of LLVM IR allows in some versions and not in others."""

from mirtool.dialect.feature import Feature


def _module(ir: str) -> str:
    return f"--- |\n  {ir}\n...\n"


IR_FEATURES = {
    "ir-skipped-local-numbers": Feature(
        _module("define i32 @f() { %5 = add i32 1, 1  ret i32 %5 }"), since=18
    ),
    "ir-skipped-global-numbers": Feature(_module("@1 = global i32 0"), since=19),
    "ir-undeclared-intrinsics": Feature(
        _module("define void @f() { call void @llvm.trap()  ret void }"), since=18
    ),
    # Other versions also take the retired names that they upgrade, which no table lists.
    "ir-undeclared-intrinsics-must-exist": Feature(
        _module("define void @f() { call void @llvm.no.such.name()  ret void }"),
        refusal="use of undefined value",
        since=19,
        until=21,
    ),
}
