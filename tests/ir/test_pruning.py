from mirtool.ir.pruning import switch_off

IR = """\
$c = comdat any
@other = internal alias void (), ptr @local
@taken = global ptr blockaddress(@jumps, %there)
define internal void @local() comdat($c) { ret void }
define weak_odr dso_local { i32 } @"a b"() { ret { i32 } undef }
define void @jumps() { br label %there there: ret void }
define void @stays() { call void @other() ret void }
"""


def test_functions_are_switched_off_with_their_aliases(llc):
    off = switch_off(IR, {"local", "a b", "jumps"})
    assert off.split("\n")[1:] == [
        "@other = available_externally dso_local alias void (), ptr @local",
        "@taken = global ptr blockaddress(@jumps, %there)",
        "define available_externally dso_local void @local() { unreachable }",
        'define available_externally dso_local { i32 } @"a b"() { unreachable }',
        "define available_externally void @jumps() { br label %there there: ret void }",
        "define void @stays() { call void @other() ret void }",
        "",
    ]
    result = llc.run(off, "-mtriple=x86_64", "-stop-after=finalize-isel", language="ir")
    assert result.output.count("\nname:") == 1
