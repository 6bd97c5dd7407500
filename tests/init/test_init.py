"""`mirtool init`, on a folder that is laid out as a build of LLVM."""

import os
import tomllib

import pytest

from mirtool.backends import all_features
from mirtool.diagnostics import MirtoolError
from mirtool.init import initialize
from mirtool.init.settings_file import with_settings
from mirtool.llvm import ask_dialect
from mirtool.target import Tables, load_tables
from mirtool.target.origin import check_origin, stamp_files

FUNCTION = "---\nname: f\nbody: |\n  bb.0:\n    $r4 = MOV16rr $r5\n...\n"


def generated_files(target):
    """What TableGen would write for a fork of `target` in which MOV16rr needs a feature."""
    rows = "".join(
        f"    CEFBS_{'HasExt' if name == 'MOV16rr' else 'None'}, // {name} = {number}\n"
        for number, name in enumerate(target.opcodes)
    )
    features = "".join(
        f'  {{ "{name}", "", MSP430::Feature{number}, {{ {{ {{ 0x0ULL, }} }} }} }},\n'
        for number, name in enumerate(target.features)
    )
    instructions = f"""
#ifdef GET_INSTRINFO_OPERAND_ENUM
namespace llvm::MSP430 {{
enum class OpName {{
  rs = 0,
  NUM_OPERAND_NAMES = 1,
}};
int16_t getNamedOperandIdx(uint16_t Opcode, OpName) {{
  return Opcode == {target.opcodes["MOV16rr"].number} ? 1 : -1;
}}
}}
#endif
#ifdef GET_COMPUTE_FEATURES
inline FeatureBitset computeAvailableFeatures(const FeatureBitset &FB) {{
  if (FB[MSP430::Feature{list(target.features).index("ext")}])
    Features.set(Feature_HasExtBit);
  return Features;
}}
inline FeatureBitset computeRequiredFeatures(unsigned Opcode) {{
  enum : uint8_t {{ CEFBS_None, CEFBS_HasExt, }};
  static constexpr FeatureBitset FeatureBitsets[] = {{
    {{}}, // CEFBS_None
    {{Feature_HasExtBit, }},
  }};
  static constexpr uint8_t RequiredFeaturesRefs[] = {{
{rows}  }};
  return FeatureBitsets[RequiredFeaturesRefs[Opcode]];
}}
#endif
"""
    return {"MSP430GenInstrInfo.inc": instructions, "MSP430GenSubtargetInfo.inc": features}


def script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


def test_a_build_becomes_the_llvm_of_a_folder(cli, llvm_tool, program, tmp_path, monkeypatch):
    program("c++")
    build, project = tmp_path / "a build", tmp_path / "project"
    for name in ("llc", "llvm-config"):
        script(build / "bin" / name, f'exec {llvm_tool(name, 22)} "$@"')
    (generated := build / "lib/Target/MSP430").mkdir(parents=True)
    for name, text in generated_files(load_tables(22).target("MSP430")).items():
        (generated / name).write_text(text)
    project.mkdir()
    monkeypatch.chdir(project)
    # tests/dialect gives each sample to each llc.
    monkeypatch.setattr(
        ask_dialect, "all_features", lambda: {"basealign": all_features()["basealign"]}
    )
    (project / "mirtool.toml").write_text('llvm = 19\nignore = ["x"]  # ours\n')

    assert cli("init", build, "--only", "MSP430").status == 0
    settings = (project / "mirtool.toml").read_text()
    assert settings.startswith('ignore = ["x"]  # ours\n')
    (project / "mirtool.toml").write_text(settings.partition("\n")[2])
    assert tomllib.loads(settings)["llc"] == str(build.resolve() / "bin/llc")
    tables = Tables(project / "mirtool.target")
    assert tables.dialect["keys"]["isSSA"]
    assert tables.dialect["features"] == {"basealign": True}
    assert "machine-cp" in tables.passes

    refused = cli("check", "-", stdin=FUNCTION)
    assert refused.status == 1
    assert "MOV16rr requires HasExt" in refused.out
    assert cli("check", "-", "--mattr=+ext", stdin=FUNCTION).status == 0
    assert "use, $rs, gr16" in cli("target", "show", "MOV16rr").out

    (generated / "MSP430GenInstrInfo.inc").write_text("rebuilt")
    with pytest.raises(MirtoolError, match=r"GenInstrInfo.inc has changed; run 'mirtool init"):
        check_origin(tables.origin, tables.path)


def test_a_rebuild_is_noticed(tmp_path, caplog):
    source, llc = tmp_path / "XGenInstrInfo.inc", tmp_path / "llc"
    source.write_text("one")
    llc.write_text("llc")
    origin = {
        "build": "build",
        "sources": stamp_files([source], by_content=True),
        "programs": stamp_files([llc], by_content=False),
    }
    os.utime(source, (1, 1))
    check_origin(origin, tmp_path)
    assert caplog.messages == []

    os.utime(llc, (1, 1))
    check_origin(origin, tmp_path)
    check_origin(origin, tmp_path)
    assert ["may be stale" in message for message in caplog.messages] == [True]

    source.write_text("two")
    with pytest.raises(MirtoolError, match="is stale"):
        check_origin(origin, tmp_path)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ([], "no CMakeCache.txt; give the folder in which LLVM was built"),
        (["out/CMakeCache.txt"], "did you mean .*/out"),
        (["build.ninja", "bin/llc"], "no bin/llvm-config; run 'ninja -C .* llvm-config'"),
        (["CMakeCache.txt"], "run 'cmake --build .* --target llc llvm-config'"),
    ],
)
def test_what_is_missing_is_named_with_its_command(tmp_path, files, message):
    for name in files:
        script(tmp_path / name, "NAME:STRING=value")
    with pytest.raises(MirtoolError, match=message):
        initialize(tmp_path, tmp_path)
    assert not (tmp_path / "mirtool.toml").exists()


def test_missing_libraries_are_named_with_their_command(tmp_path, program):
    program("c++")
    script(tmp_path / "bin/llc", "echo LLVM version 22.0.0git")
    script(
        tmp_path / "bin/llvm-config",
        f"""case $1 in --version) echo 22.0.0git;; --includedir|--libdir) echo {tmp_path};;
        *) echo 'llvm-config: error: missing: libLLVMPasses.a' >&2; exit 1;; esac""",
    )
    script(tmp_path / "llvm/CodeGen/TargetInstrInfo.h", "")
    (tmp_path / "build.ninja").touch()
    with pytest.raises(MirtoolError, match=r"(?s)libLLVMPasses.a.*run 'ninja -C .* llc'"):
        initialize(tmp_path, tmp_path)


def test_without_a_folder_it_needs_an_earlier_run(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = cli("init")
    assert result.status == 2
    assert "as in 'mirtool init build'" in result.err


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", 'llc = "a\\\\\\"b"\n'),
        (
            "# llc = 'no'\r\nllvm = 21\r\nlit = true",
            '# llc = \'no\'\r\nlit = true\r\nllc = "a\\\\\\"b"\r\n',
        ),
        ("\ufeff'llc'='old' # mine\n", '\ufeffllc = "a\\\\\\"b" # mine\n'),
        ("llvm = +2_1\nllc = '''\nit's'''\n", 'llc = "a\\\\\\"b"\n'),
        ('llc = """old"""\n', 'llc = "a\\\\\\"b"\n'),
    ],
)
def test_other_settings_are_kept(before, after):
    assert with_settings(before, {"llc": 'a\\"b', "llvm": None}) == after
