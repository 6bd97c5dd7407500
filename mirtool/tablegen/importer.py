"""Making a target file from a target's `.td` file."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from mirtool.diagnostics import MirtoolError
from mirtool.llvm.probe import USUAL_NAMES, probe_tables
from mirtool.tablegen import catalog, definitions, features, instructions, patterns, registers
from mirtool.tablegen.describe import describe_target, with_triples_of
from mirtool.tablegen.global_isel import ask_global_isel
from mirtool.tablegen.records import Records
from mirtool.tablegen.tblgen import TableGen, TableGenError
from mirtool.target import Tables, Target, load_tables, predicates
from mirtool.target.description import CommonDescription
from mirtool.target.sections import encode_section
from mirtool.target.writer import pack_tables, repack

_FIELDS = [reader.FIELDS for reader in (definitions, features, instructions, patterns, registers)]


def import_tablegen(
    source: str | Path,
    includes: Iterable[str | Path] = (),
    *,
    tblgen: str | Path | None = None,
    llvm_config: str | Path | None = None,
    compiler: str | None = None,
    triple: str | None = None,
    reserved: Collection[str] = (),
    pointer_size: int | None = None,
    progress: Callable[[str], None] = lambda message: None,
) -> bytes:
    """The content of a target file for the target that `source` describes.

    The predicates and patterns are added to the tables of the LLVM of `llvm_config`, else to the
    bundled ones. If those lack the target, or some of its names, all tables come from `source`.
    `triple` is then the target's (by default its name in lower case), `reserved` names the
    registers that its C++ would reserve, and `pointer_size` is in bits.
    """
    if pointer_size is not None and pointer_size < 1:
        raise MirtoolError(f"a pointer cannot have {pointer_size} bits")
    with TemporaryDirectory(prefix="mirtool-tablegen-") as folder:
        tool = TableGen(Path(source), map(Path, includes), tblgen, Path(folder))
        progress(f"reading {source} with {tool.program}")
        dump, _ = tool.run("dump-json")
        records = Records(dump, _FIELDS)
        name = _target_name(source, records)
        conditions = features.read_predicates(records, name)
        written = list(patterns.read_patterns(records))
        try:
            progress(f"asking which of {len(written)} patterns GlobalISel imports")
            written = list(ask_global_isel(tool, records, written))
        except TableGenError as error:
            progress(f"which patterns GlobalISel imports stays unknown, since {error}")
        found = definitions.read_catalog(records, written, features.read_modes(records, conditions))
        sections = {
            predicates.SECTION: encode_section(conditions),
            catalog.SECTION: encode_section(found),
        }

        tables = load_tables(tool.version)
        if llvm_config:
            probed = probe_tables(llvm_config, targets=[name], compiler=compiler, progress=progress)
            (path := tool.folder / "probed.target").write_bytes(probed)
            tables = Tables(path)
        known = tables.target(name) if name in tables.target_names else None
        if known and not (reason := _mismatch(known, records, tool)):
            if triple or reserved or pointer_size:
                raise MirtoolError(
                    f"{name} is known, with its triples, reserved registers and pointer size"
                )
            progress(f"adding to the tables of {name} from LLVM {tables.llvm_version}")
            documents = {f"{name}/sections/{key}": value for key, value in sections.items()}
            return repack(tables, documents, [name])

        generic = tables.generic_opcodes
        description = describe_target(
            name, tool, records, found, generic, triple or name.lower(), reserved, pointer_size
        )
        if not pointer_size:
            sizes = " or ".join(
                map(str, dict.fromkeys(description.settings["pointer_size"].values))
            )
            progress(f"taking a pointer to have {sizes} bits; if not, give --pointer-size")
        if known:
            progress(f"{reason}; taking all from {source}, which says less than --llvm-config")
            description = description if triple else with_triples_of(known, description)
        common = CommonDescription(
            llvm_version=str(tool.version),
            generic_opcodes=list(generic.values()),
            intrinsics=list(instructions.read_intrinsics(records)),
        )
        return pack_tables(common, [replace(description, sections=sections)])


def _target_name(source: str | Path, records: Records) -> str:
    names = [record.name for record in records.of("Target")]
    if len(names) != 1:
        raise MirtoolError(
            f"{source} has {len(names)} records of the class Target, and needs one; "
            "give the target's top file, such as Mips.td"
        )
    return USUAL_NAMES.get(names[0], names[0])


def _mismatch(known: Target, records: Records, tool: TableGen) -> str:
    """Why the tables do not fit the records; nothing if they do."""
    tables = f"the tables of {known.name} from LLVM {known.tables.llvm_version}"
    if known.version != tool.version:
        return f"{tables} are not of LLVM {tool.version}"
    for kind, names, table in (
        ("instruction", [r.name for r in records.of("Instruction")], known.opcodes),
        ("register", [r.name.lower() for r in records.of("Register")], known.registers),
        ("class", [r.name.lower() for r in records.of("RegisterClass")], known.classes),
        ("feature", [feature.name for feature in features.read_features(records)], known.features),
    ):
        for name in names:
            if name not in table:
                return f"{tables} lack the {kind} {name}"
    return ""
