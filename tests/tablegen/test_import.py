"""What `target import --tablegen` makes of a description."""

import json
import zipfile
from pathlib import Path

import pytest

from mirtool.tablegen.generated import with_generated
from mirtool.tablegen.tblgen import TableGen
from mirtool.target import OpcodeFlag, load_tables, load_target
from mirtool.target.choice import Choice
from mirtool.target.description import TargetDescription
from mirtool.target.writer import repack

SLICE = Path(__file__).with_name("data") / "Slice.td"


def test_registers_have_their_tuples_and_overlaps(toy):
    target = load_target(path=toy)
    assert dict(target.registers["r2_r3"].subreg_by_index) == {"lo": "r2", "hi": "r3"}
    assert target.aliases("r2") == {"r2_r3"}
    assert target.registers["r2"].units & target.registers["r2_r3"].units
    assert not target.registers["r2"].units & target.registers["r3"].units
    assert (target.subreg_indices["hi"].offset, target.subreg_indices["hi"].size) == (32, 32)
    assert target.register_masks["csr"].preserved >= {"r4", "r7", "r4_r5"}
    assert "r3" not in target.register_masks["csr"].preserved


def test_classes_and_banks_include_what_tablegen_infers(toy):
    subtarget = load_target(path=toy).subtarget()
    gpr, low, pair = (subtarget.classes[name] for name in ("gpr", "low", "pair"))
    assert (low.members, low.size, low.types) == (("r0", "r1", "r2", "r3"), 32, ("s32",))
    assert gpr.has_subclass(low) and not low.has_subclass(gpr)
    inferred = subtarget.matching_superreg_class(pair, low, "hi")
    assert (inferred.members, inferred.size) == (("r0_r1", "r2_r3"), 64)
    assert subtarget.banks["intb"].classes == {"gpr", "low", "pair", inferred.name}
    assert subtarget.reserved == {"zero"}
    assert subtarget.maybe_reserved == {"zero", "flags", "carry"}


def test_instructions_have_their_operands_constraints_and_implicit_registers(toy):
    opcodes = load_target(path=toy).opcodes
    assert opcodes["SUBC"].implicit_defs == ("flags", "carry")
    assert opcodes["ADDC"].implicit_uses == ("carry",)
    assert [operand.tied_to for operand in opcodes["MAC"].operands] == [None, 0, None, None]
    assert opcodes["SWAP"].operands[0].is_early_clobber
    assert [operand.register_class for operand in opcodes["LH"].operands] == ["gpr", "gpr", None]
    assert opcodes["RET"].flags & OpcodeFlag.RETURN


def test_unset_memory_flags_are_inferred_from_patterns(toy):
    opcodes = load_target(path=toy).opcodes
    effects = OpcodeFlag.MAY_LOAD | OpcodeFlag.MAY_STORE | OpcodeFlag.UNMODELED_SIDE_EFFECTS
    assert [opcodes[name].flags & effects for name in ("LB", "SW", "ADDrr", "ADDC")] == [
        OpcodeFlag.MAY_LOAD,
        OpcodeFlag.MAY_STORE,
        0,
        OpcodeFlag.UNMODELED_SIDE_EFFECTS,
    ]


def test_a_cpu_has_what_its_features_imply(toy):
    assert load_target(path=toy).subtarget(cpu="t2").features == {"mac", "mul", "div", "fpu"}


def test_hardware_modes_follow_the_features(modes):
    target = load_target("modes32-unknown-linux", path=modes)
    narrow, wide = target.subtarget(), target.subtarget(features="+wide")
    assert [each.classes["ints"].types for each in (narrow, wide)] == [("s32",), ("s64",)]
    assert [each.classes["ints"].size for each in (narrow, wide)] == [32, 64]
    assert narrow.reserved == {"a3"}


def test_a_pointer_has_the_size_of_an_address_unless_one_is_given(toy, of_bytes, imported):
    given = imported(SLICE.with_name("Bytes.td"), pointer_size=24)
    sizes = [load_target(path=path).subtarget().pointer_size for path in (toy, of_bytes, given)]
    assert sizes == [32, 16, 24]


def test_a_known_target_keeps_the_tables_of_its_probe(riscv_slice):
    target = load_target(path=riscv_slice)
    assert "FADD_S" in target.opcodes
    assert "x2" in target.subtarget().reserved


def test_a_changed_target_stands_alone_with_the_triples_of_the_known_one(
    cli, tblgen, without_target_intrinsics, tmp_path
):
    source, path = tmp_path / "Changed.td", tmp_path / "changed.target"
    source.write_bytes(b'#define CHANGED\r\ninclude "Slice.td"')
    status, _, err = cli(
        *("target", "import", "--tablegen", source, "-I", SLICE.parent),
        *("-I", without_target_intrinsics, "--tblgen", tblgen, "-o", path),
    )
    assert status == 0
    assert "lack the instruction NEW" in err
    opcodes = load_target("riscv32-unknown-elf", path=path).opcodes
    assert "NEW" in opcodes and "FADD_S" not in opcodes


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("def A;\ndef B : Missing;\n", "Bad.td:2:9: error: Couldn't find class 'Missing'"),
        ('include "Nowhere.td"\n', "could not find include file 'Nowhere.td'"),
        ("def A;\n", "has 0 records of the class Target"),
    ],
)
def test_a_bad_description_is_refused_in_tablegens_words(cli, tblgen, tmp_path, text, expected):
    source, path = tmp_path / "Bad.td", tmp_path / "bad.target"
    source.write_text(text)
    status, _, err = cli("target", "import", "--tablegen", source, "--tblgen", tblgen, "-o", path)
    assert (status, path.exists()) == (2, False)
    assert expected in err


def test_a_crash_of_tblgen_is_not_hidden_by_its_warnings(cli, tmp_path):
    program = tmp_path / "llvm-tblgen"
    program.write_text(
        '#!/bin/sh\n[ "$1" = --version ] && echo "LLVM version 22.1.0" && exit\n'
        "echo 'A.td:1:1: warning: Skipped pattern' >&2\nkill -KILL $$\n"
    )
    program.chmod(0o755)
    status, _, err = cli(
        "target", "import", "--tablegen", SLICE, "--tblgen", program, "-o", tmp_path / "t"
    )
    assert status == 2
    assert "it died of signal 9" in err and "Skipped" not in err


@pytest.mark.parametrize(
    ("change", "expected"),
    [({"format_version": 2}, "have format 2"), ({"patterns": [{}]}, "are damaged")],
)
def test_a_section_that_cannot_be_read_is_named(cli, toy, tmp_path, change, expected):
    path = tmp_path / "edited.target"
    with zipfile.ZipFile(toy) as old, zipfile.ZipFile(path, "w") as new:
        for name in old.namelist():
            content = old.read(name)
            is_edited = name.endswith("patterns.json")
            new.writestr(name, json.dumps(json.loads(content) | change) if is_edited else content)
    status, _, err = cli("patterns", "list", "--target", path)
    assert status == 2
    assert f"the patterns in {path} {expected}" in err


def test_sections_of_the_first_format_still_read(cli, function, tmp_path):
    has_m = {"kind": "has", "feature": "m"}
    sections = {
        "predicates": {
            "format_version": 1,
            "by_name": {"HasM": {"code": "hasM()", "allows": has_m, "selects": has_m}},
            "required": {"DIV": ["HasM"]},
        },
        "patterns": {
            "format_version": 1,
            "patterns": [
                {
                    "name": "DIV",
                    "source": "(sdiv GPR:$a, GPR:$b)",
                    "result": "(DIV GPR:$a, GPR:$b)",
                    "places": ["M.td:1"],
                    "predicates": ["HasM"],
                    "global_isel": "imported",
                }
            ],
            "types": {"i64": {"kind": "int", "bits": 64}},
            "operators": {"sdiv": {"results": 1, "opcode": "G_SDIV"}},
            "operands": {"GPR": {"types": ["i64"], "register_class": "GPR"}},
            "instructions": {"DIV": {"outs": ["GPR"], "ins": ["GPR", "GPR"]}},
            "transforms": [],
            **{
                key: {}
                for key in ("fragments", "comparisons", "complex_patterns", "modes", "by_mode")
            },
        },
    }
    path = tmp_path / "first.target"
    documents = {f"RISCV/sections/{name}": value for name, value in sections.items()}
    path.write_bytes(repack(load_tables(21), documents, ["RISCV"]))
    generic = function("%0:_(s64) = COPY $x10\n%1:_(s64) = G_SDIV %0, %0\n$x10 = COPY %1")
    _, out, _ = cli("patterns", "select", "-", "--target", path, "--mattr=+m", stdin=generic)
    assert "%1:gpr = DIV %0, %0" in out
    assert cli("check", "-", "--target", path, stdin=out)[0] == 1


def test_a_class_is_its_own_common_subclass_though_another_has_the_same_registers():
    subtarget = load_target("mips").subtarget()
    doubles = subtarget.classes["msa128d"]
    assert subtarget.common_subclass(doubles, doubles).name == "msa128d"


def test_generated_files_give_the_assembler_predicates_of_the_records(
    toy, tblgen, without_target_intrinsics, corpus, tmp_path
):
    source = tmp_path / "Whole.td"
    source.write_text('include "Toy.td"\ndefm : RemapAllTargetPseudoPointerOperands<GPR>;\n')
    tool = TableGen(source, [corpus / "tablegen", without_target_intrinsics], tblgen, tmp_path)
    target = load_target(path=toy)
    description = TargetDescription(
        name="Toy",
        default_triple="toy",
        architectures={},
        opcodes=Choice([list(target.opcodes.values())]),
        registers=[],
        classes=Choice([[]]),
        features=list(target.features.values()),
    )
    files = (tool.run(action)[0] for action in ("gen-instr-info", "gen-subtarget"))
    found = with_generated(description, None, *files).sections["predicates"]
    assert found["required"]["MUL"] == ["HasMul"]
    assert found["by_name"]["HasMul"]["allows"] == {"kind": "has", "feature": "mul"}
