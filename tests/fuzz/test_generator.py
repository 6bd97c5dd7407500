"""Generated functions are valid, varied, and the same for the same seed."""

import pytest

import mirtool
from mirtool import MirtoolError, TargetOptions
from mirtool.fuzz import Dice, Generator, Stage, mutate
from mirtool.fuzz.mutating.breaking import BREAKING
from mirtool.fuzz.mutating.mutator import KEEPING
from mirtool.target import OpcodeFlag, load_tables

TARGETS = ("aarch64", "x86_64", "riscv64", "amdgcn")


def generator(triple, *stages, llvm=None):
    return Generator(TargetOptions(mtriple=triple, llvm=llvm), stages)


def errors(text, llvm=None):
    module, mistakes = mirtool.parse(text)
    found = mistakes + mirtool.verify(module, TargetOptions(llvm=llvm))
    return [each for each in found if each.severity == "error"]


@pytest.mark.parametrize("triple", TARGETS)
def test_llc_and_mirtool_accept_them(triple, llc):
    made = generator(triple, llvm=llc.version)
    text = made.text(Dice.seeded(1), 60)
    assert errors(text, llc.version) == []
    assert llc.reprint(text, *made.llc_flags).complaints == ()


@pytest.mark.parametrize(
    "triple",
    [
        "thumbv7",
        "avr",
        "bpf",
        "hexagon",
        "lanai",
        "loongarch64",
        "mips64",
        "msp430",
        "nvptx64",
        "ppc64le",
        "sparc",
        "s390x",
        "ve",
        "wasm32",
    ],
)
def test_the_other_targets_get_branches_calls_and_returns(triple, llc_of):
    llc = llc_of(23)  # Before, Lanai's only conditional branch is marked as a barrier.
    made = generator(triple, "selected", llvm=llc.version)
    text = made.text(Dice.seeded(1), 16)
    names = {i.opcode for each in mirtool.loads(text).functions for i in each.instructions()}
    opcodes = made.instruction_set
    assert names >= {opcodes.idioms.call, opcodes.idioms.returns}
    assert names & {each.name for each in opcodes.conditional_branches}
    assert names & {each.name for each in opcodes.jumps}
    assert llc.reprint(text, *made.llc_flags).complaints == ()


@pytest.mark.parametrize(
    ("triple", "llvm", "kinds"),
    [("aarch64", 23, "fip"), ("aarch64", 22, "ps"), ("x86_64", 23, "ps")],
)
def test_types_are_those_of_the_version_and_the_target(triple, llvm, kinds):
    module = mirtool.loads(generator(triple, "generic", llvm=llvm).text(Dice.seeded(2), 20))
    results = (d for each in module.functions for i in each.instructions() for d in i.defs)
    assert {each.type.kind for each in results if each.type} == set(kinds)


def test_they_follow_the_version(each_llc):
    made = generator("aarch64", llvm=each_llc.version)
    assert each_llc.reprint(made.text(Dice.seeded(2), 40), *made.llc_flags).complaints == ()


def test_every_generic_opcode_comes_up():
    module = mirtool.loads(generator("aarch64", "generic").text(Dice.seeded(3), 600))
    used = {each.opcode for function in module.functions for each in function.instructions()}
    generic = load_tables().generic_opcodes.values()
    unused = {each.name for each in generic if each.flags & OpcodeFlag.PRE_ISEL} - used
    assert unused == {"G_INVOKE_REGION_START"}


def test_they_have_loops_calls_tables_parts_and_bundles():
    text = generator("aarch64", "selected", "allocated").text(Dice.seeded(4), 80)
    marks = (" PHI ", "BL ", "%stack.", "%const.", "%jump-table.", " :: ", "%subreg.", " {\n", '@"')
    assert [mark for mark in marks if mark not in text] == []
    blocks = [block for function in mirtool.loads(text).functions for block in function.blocks]
    assert any(edge.number <= block.number for block in blocks for edge in block.successors or ())


@pytest.mark.parametrize(
    ("stage", "expected"),
    [
        (Stage.GENERIC, {"generic", "virtual"}),
        (Stage.LEGALIZED, {"generic", "virtual", "legalized"}),
        (Stage.REGBANK_SELECTED, {"generic", "virtual", "legalized", "reg_bank_selected"}),
        (Stage.SELECTED, {"virtual"}),
        (Stage.ALLOCATED, set()),
        (Stage.FAILED_ISEL, {"generic", "virtual", "failed_isel"}),
    ],
)
def test_a_stage_shows_in_properties_opcodes_and_registers(stage, expected):
    functions = mirtool.loads(generator("x86_64", stage).text(Dice.seeded(5), 10)).functions
    instructions = [each for function in functions for each in function.instructions()]
    properties = ("legalized", "reg_bank_selected", "failed_isel")
    facts = {name: all(getattr(each, name) for each in functions) for name in properties}
    facts["generic"] = any(each.opcode.startswith("G_") for each in instructions)
    facts["virtual"] = any(result.is_virtual for each in instructions for result in each.defs)
    assert {name for name, holds in facts.items() if holds} == expected


def test_legalized_functions_get_through_instruction_selection(llc):
    made = generator("aarch64", "legalized", llvm=llc.version)
    passes = "-run-pass=regbankselect,instruction-select"
    result = llc.run(made.text(Dice.seeded(6), 30), *made.llc_flags, passes)
    assert result.complaints == ()


def test_a_seed_decides_the_text():
    texts = [generator("riscv64").text(Dice.seeded(seed), 5) for seed in (7, 7, 8)]
    assert texts[0] == texts[1] != texts[2]


@pytest.mark.parametrize(
    ("triple", "stage", "message"),
    [
        (None, "generic", "give --mtriple"),
        ("aarch64", "alocated", "did you mean 'allocated'"),
        ("sparc", "generic", "choose from selected, allocated"),
    ],
)
def test_what_cannot_be_generated_is_refused(triple, stage, message):
    with pytest.raises(MirtoolError, match=message):
        generator(triple, stage)


def mutated(count, breaking, llvm=None):
    made, dice = generator("aarch64", llvm=llvm), Dice.seeded(9)
    table = "liveins: [{ reg: '$fp' }]\n"  # Generated headers name no registers.
    module = mirtool.loads(made.text(dice, count).replace("body:", f"{table}body:"))
    edits = [mutate(each, made.subtarget, dice, breaking=breaking) for each in module.functions]
    return mirtool.dumps(module), set(edits) - {None}


def test_the_keeping_edits_keep_functions_valid(llc):
    text, edits = mutated(150, breaking=False, llvm=llc.version)
    assert len(edits) == len(KEEPING)
    assert errors(text, llc.version) == []
    assert llc.reprint(text, "-mtriple=aarch64").complaints == ()


def test_most_breaking_edits_give_an_error():
    text, edits = mutated(400, breaking=True)
    assert len(edits) == len(BREAKING)
    assert len({each.function for each in errors(text)}) > 200
