"""Target files: what is written is read back, now and in later releases."""

import json
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest

from mirtool.diagnostics import MirtoolError
from mirtool.target import (
    Branch,
    Cpu,
    Feature,
    Intrinsic,
    Opcode,
    OpcodeFlag,
    OperandInfo,
    OperandKind,
    Pass,
    Register,
    RegisterBank,
    RegisterClass,
    RegisterMask,
    SubregIndex,
    load_tables,
    load_target,
)
from mirtool.target.archive import Archive
from mirtool.target.bundle import pack_bundles
from mirtool.target.choice import Choice
from mirtool.target.description import CommonDescription, TargetDescription
from mirtool.target.writer import pack_tables, repack

RELEASED = Path(__file__).with_name("format-1.target")
"""`toy_file()` as the first release wrote it. Never to be made again."""

WIDE = [("has=wide", ~1, ~0)]
COPY = Opcode("COPY", 0, (OperandInfo(), OperandInfo()), 1, OpcodeFlag.PSEUDO)
INTRINSIC = Intrinsic("llvm.toy", reads_memory=True, is_overloaded=True)
PASS = Pass("toy-cse", "Toy CSE", can_run=True, is_machine=True, requires=("isSSA",))
REGISTERS = [
    Register("lo", 1, 1, superregs=frozenset({"pair"}), unit_roots=("lo",), classes=("half",)),
    Register("hi", 2, 2, superregs=frozenset({"pair"}), unit_roots=("hi",), is_constant=True),
    Register(
        "pair", 3, 3, frozenset({"lo", "hi"}), frozenset(), {"low": "lo"}, ("lo", "hi"), ("both",)
    ),
]


def classes(bits):
    return [
        RegisterClass("half", 0, ("lo",), bits, True, ("s8",), 1, superreg_class_masks={"low": 2}),
        RegisterClass("both", 1, ("pair",), 2 * bits, False, (), 2, 3, 5, "both", {"low": "both"}),
    ]


def opcodes(rc):
    result = OperandInfo(OperandKind.REGISTER, rc, 2, is_early_clobber=True, name="dst")
    amount = OperandInfo(OperandKind.TARGET, raw_type=13)
    return [COPY, Opcode("SET", 1, (result, amount), 1, 0, 1 << 63, 2, ("hi",), ("lo",))]


TOY = TargetDescription(
    name="Toy",
    default_triple="toy",
    architectures={"toy": "toy"},
    marches={"plaything": "toy"},
    opcodes=Choice([opcodes("half"), opcodes("both")], WIDE),
    registers=REGISTERS,
    classes=Choice([classes(8), classes(16)], WIDE),
    subreg_indices=Choice([[SubregIndex("low", 1, 1, 8, None)]]),
    banks=Choice([[RegisterBank("all", 0, 32, frozenset({"half", "both"}))]]),
    register_masks=[RegisterMask("csr", frozenset({"hi"}))],
    branches=[Branch("SET", 1, True, "SET")],
    flags={"direct": {"toy-high": 1}},
    features=[Feature("wide", "Wide registers"), Feature("full", "All of it", ("wide",))],
    cpus=[Cpu("big", ("full",))],
    settings={"pointer_size": Choice([8, 16], WIDE)},
    function_kinds=("plain", "frame-pointer"),
    reserved=[
        (["hi"], Choice([True])),
        (["lo"], Choice([False, True], [("function=frame-pointer", ~1, ~0)])),
    ],
    dwarf_numbers=Choice([[4, -1, 6]]),
    immediates=Choice([{13: [range(0, 9, 2)]}]),
    sections={"notes": {"a": [1]}},
)


def toy_file():
    common = CommonDescription(
        llvm_version="22.0.0git", generic_opcodes=[COPY], intrinsics=[INTRINSIC], passes=[PASS]
    )
    return pack_tables(common, [TOY])


@pytest.fixture
def toy(tmp_path):
    path = tmp_path / "toy.target"
    path.write_bytes(toy_file())
    return path


def replace_member(path, name, content):
    with zipfile.ZipFile(path) as archive:
        members = {member: archive.read(member) for member in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for member, data in {**members, name: content}.items():
            archive.writestr(member, data)


@pytest.mark.parametrize("released", [False, True])
def test_everything_is_read_back(toy, released):
    target = load_target(path=RELEASED if released else toy)
    narrow, wide = target.subtarget(), target.subtarget("toy-linux", "big")
    assert (target.name, target.version) == ("Toy", 22)
    assert target.tables.find_target(march="plaything") is target
    assert list(target.tables.generic_opcodes.values()) == [COPY]
    assert list(target.tables.intrinsics.values()) == [INTRINSIC]
    assert list(target.registers.values()) == REGISTERS
    assert list(target.register_masks.values()) == TOY.register_masks
    assert list(target.features.values()) == TOY.features
    assert list(target.cpus.values()) == TOY.cpus
    for variant, subtarget in enumerate((narrow, wide)):
        assert list(subtarget.opcodes.values()) == TOY.opcodes.values[variant]
        assert list(subtarget.classes.values()) == TOY.classes.values[variant]
        assert list(subtarget.banks.values()) == TOY.banks.values[0]
        assert list(subtarget.subreg_indices.values()) == TOY.subreg_indices.values[0]
    assert (narrow.features, wide.features) == (set(), {"full", "wide"})
    assert (narrow.pointer_size, wide.pointer_size, wide.call_frame_setup) == (8, 16, None)
    assert (wide.reserved, wide.maybe_reserved) == ({"hi"}, {"hi", "lo"})
    assert [wide.dwarf_number(name) for name in target.registers] == [4, None, 6]
    assert wide.immediate_ranges(wide.opcodes["SET"].operands[1]) == (range(0, 9, 2),)
    assert (target.direct_flags, target.bitmask_flags) == ({"toy-high": 1}, {})
    assert (target.section("notes"), target.section("other")) == ({"a": [1]}, None)


def test_what_format_1_lacks_is_empty(toy):
    old, new = load_target(path=RELEASED), load_target(path=toy)
    assert (old.branches, old.tables.passes, old.subtarget().jump) == ({}, {}, None)
    assert (list(new.branches.values()), new.tables.passes["toy-cse"]) == (TOY.branches, PASS)


def test_bundles_store_a_common_member_once(tmp_path):
    files = {}
    for version in ("20", "21"):
        files[version] = path = tmp_path / f"{version}.whole"
        toy = replace(TOY, sections={"same": "x" * 5000, "own": version * 5000})
        path.write_bytes(pack_tables(CommonDescription(llvm_version=version), [toy]))
    for name, content in pack_bundles(files).items():
        (tmp_path / name).write_bytes(content)
    shared = [Archive(tmp_path / version).manifest["shared"] for version in files]
    assert shared[0] == shared[1]
    assert list(shared[0]) == ["Toy/sections/same.json"]
    for version in files:
        target = load_target(path=tmp_path / version)
        assert (target.section("same"), target.section("own")) == ("x" * 5000, version * 5000)


def test_sections_can_be_added_to_a_bundled_target(tmp_path):
    path = tmp_path / "mips.target"
    path.write_bytes(repack(load_tables(21), {"Mips/sections/patterns": [1, 2]}, ["Mips"]))
    target = load_target(path=path)
    assert target.section("patterns") == [1, 2]
    assert target.opcodes["ADDu"] == load_target("mips", version=21).opcodes["ADDu"]


def test_a_rewritten_file_is_read_again(toy):
    assert load_tables(path=toy) is load_tables(path=toy)
    toy.write_bytes(pack_tables(CommonDescription(llvm_version="19.1.0"), [TOY]))
    assert load_tables(path=toy).version == 19


@pytest.mark.parametrize("content", [b"", b"name: f\n", toy_file()[:-30]], ids=len)
def test_other_files_are_refused(toy, content):
    toy.write_bytes(content)
    with pytest.raises(MirtoolError, match=r"toy\.target is not a target file"):
        load_tables(path=toy)


def test_missing_file_and_folder(tmp_path):
    with pytest.raises(MirtoolError, match=r"cannot read .*: No such file"):
        load_tables(path=tmp_path / "none")
    with pytest.raises(MirtoolError, match="is not a target file"):
        load_tables(path=tmp_path)


def test_a_later_format_is_refused(toy):
    replace_member(toy, "manifest.json", json.dumps({"mirtool-target": 3}))
    with pytest.raises(MirtoolError, match="format 3, and this mirtool reads formats up to 2"):
        load_tables(path=toy)


@pytest.mark.parametrize(
    ("member", "content"),
    [
        ("manifest.json", '{"mirtool-target": 1}'),
        ("Toy/target.json", "{}"),
        ("Toy/features.json", "[]"),
        ("Toy/opcodes/index.json", "{"),
        ("Toy/opcodes/0.jsonl", "[[1]]"),
    ],
)
def test_damage_is_an_error_that_names_the_file(toy, member, content):
    replace_member(toy, member, content)
    with pytest.raises(MirtoolError, match=r"toy\.target is damaged in"):
        load_target(path=toy).opcodes["SET"]
