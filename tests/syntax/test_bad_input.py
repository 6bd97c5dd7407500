"""Input that is not MIR, or is past a limit, gets a short message that names the cause."""

import pytest

import mirtool
from mirtool import files
from mirtool.syntax.parse_values import MAX_INLINING_DEPTH
from mirtool.syntax.yaml_tree import MAX_DEPTH

GOOD = "name: f\nbody: |\n  bb.0:\n    RET64\n"


def nested_yaml(depth):
    return f"name: f\nx: {'[' * (depth - 1)}a{']' * (depth - 1)}\n"


def nested_location(depth):
    location = "!DILocation(line: 1, scope: !1, inlinedAt: " * depth + "!2" + ")" * depth
    return f"{GOOD}    NOOP debug-location {location}\n"


BAD = {
    "binary": (b"BC\xc0\xde\x35\x14\0\0", "not UTF-8"),
    "zeros": (b"name: f\n\0\0\0", "a binary file"),
    "Latin-1": (b"# caf\xe9\nname: f\n", "not UTF-8"),
    "UTF-16": ("name: f\n".encode("utf-16"), "not UTF-8"),
    "LLVM IR": (b"; ModuleID = 'a.c'\ndefine i32 @f() {\n  ret i32 0\n}\n", "this is LLVM IR"),
    "Rust": (
        b"fn main() -> () {\n    let mut _0: ();\n    bb0: {\n        return;\n    }\n}\n",
        "Rust's MIR",
    ),
    "a dump": (
        b"# *** IR Dump After Finalize ISel (finalize-isel) ***:\n"
        b"# Machine code for function f: IsSSA\n\nbb.0 (%ir-block.0):\n  RET 0\n",
        "-print-after-all",
    ),
    "cut in the header": (b"name: f\nregisters:\n  - { id: 0, cla", "closes the mapping"),
    "cut in the body": (b"name: f\nbody: |\n  bb.0:\n    $eax =", "the end of the line"),
    "an alias": (b"name: &a f\nx: &b [*a, *a]\ny: [*b, *b]\n", "YAML aliases"),
    "deep YAML": (nested_yaml(100_000).encode(), f"the limit of {MAX_DEPTH}"),
    "deep locations": (nested_location(10_000).encode(), f"the limit of {MAX_INLINING_DEPTH}"),
    "endless lists": (
        f"name: f\nbody: |\n  bb.0:\n    successors: {'%bb.0, ' * 255}%bb.0\n".encode()
        + b"    successors: %bb.0\n",
        "the limit of 256 successors",
    ),
    "a huge number": (f"{GOOD}    NOOP {'9' * 10_000}\n".encode(), "expected an operand"),
}


@pytest.mark.parametrize("command", ["check", "fmt", "roundtrip", "export"])
@pytest.mark.parametrize(("data", "cause"), BAD.values(), ids=BAD)
def test_the_message_names_the_cause(command, data, cause, cli, tmp_path):
    path = tmp_path / "bad.mir"
    path.write_bytes(data)
    status, out, err = cli(command, path)
    assert status == 1
    assert cause in out + err
    assert str(path) in out + err
    assert command == "check" or len(out + err) < 1000  # `check` has its verifier's say too.


def test_real_output_of_print_after_all_is_recognised(llc):
    ir = "define i32 @f(i32 %x) { ret i32 %x }"
    dump = llc.run(ir, "-mtriple=x86_64--", "-print-after-all", language="ir").stderr
    [found] = mirtool.parse(dump)[1]
    assert "-print-after-all" in found.message


@pytest.mark.parametrize("text", ["", "\n", "# a comment\n", "---\n...\n"])
def test_an_empty_file_is_an_empty_module_as_it_is_to_llc(text, llc):
    assert llc.reprint(text).ok
    assert mirtool.loads(text).functions == []
    assert mirtool.dumps(mirtool.loads(text)) == text


def test_a_file_cut_anywhere_is_read_or_gets_a_placed_mistake(corpus):
    text = (corpus / "valid/x86_64-unwind-prologepilog.mir").read_text()
    for end in range(text.index("\n...\n"), len(text), 7):
        module, found = mirtool.parse(text[:end])
        assert all(0 < each.line <= text.count("\n", 0, end) + 2 for each in found)
        assert found or mirtool.dumps(module) == text[:end]


def test_nesting_is_read_up_to_its_limit():
    for nested, limit in ((nested_yaml, MAX_DEPTH), (nested_location, MAX_INLINING_DEPTH)):
        module = mirtool.loads(nested(limit))
        stored = mirtool.Module.model_validate_json(module.model_dump_json())
        assert mirtool.loads(mirtool.dumps(stored)) == module
        with pytest.raises(mirtool.ParseError, match="limit"):
            mirtool.loads(nested(limit + 1))


def test_a_file_past_the_size_limit_is_refused_unread(cli, tmp_path):
    path = tmp_path / "huge.mir"
    with path.open("wb") as file:
        file.truncate(files.MAX_BYTES + 1)
    status, _, err = cli("fmt", path)
    assert (status, "above the limit of 256 MiB" in err) == (2, True)


def test_one_bad_file_does_not_stop_the_others(cli, tmp_path):
    (tmp_path / "a.mir").write_bytes(b"\xff")
    (tmp_path / "b.mir").write_text("name: [\n")
    (tmp_path / "c.mir").write_text(GOOD)
    assert cli("fmt", "-i", tmp_path).status == 1
    assert (tmp_path / "a.mir").read_bytes() == b"\xff"
    assert (tmp_path / "c.mir").read_text().startswith("---\nname:            f\n")
