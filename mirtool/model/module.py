"""A `.mir` file: its embedded IR and its machine functions."""

from collections.abc import Iterator
from operator import not_
from typing import Final, Literal

from pydantic import BaseModel, Field, field_validator

from mirtool.diagnostics import MirtoolError, did_you_mean
from mirtool.model import header
from mirtool.model.body import Block, Instruction
from mirtool.model.fields import FrozenNode, Maybe, Refers, Source, Sparse, Unstored
from mirtool.model.mapping import Alignment, YamlMapping, key, stored_fields
from mirtool.model.target_info import MachineFunctionInfo
from mirtool.records import dataclass

FORMAT_VERSION: Final = 2


class Function(YamlMapping):
    """A machine function: one YAML document."""

    name: str = key("name", required=True)
    alignment: Alignment | None = key("alignment", 1)
    exposes_returns_twice: bool | None = key("exposesReturnsTwice", False)
    legalized: bool | None = key("legalized", False)
    reg_bank_selected: bool | None = key("regBankSelected", False)
    selected: bool | None = key("selected", False)
    failed_isel: bool | None = key("failedISel", False)
    tracks_reg_liveness: bool | None = key("tracksRegLiveness", False)
    has_win_cfi: bool | None = key("hasWinCFI", False)
    no_phis: bool | None = key("noPhis")
    is_ssa: bool | None = key("isSSA")
    no_vregs: bool | None = key("noVRegs")
    has_fake_uses: bool | None = key("hasFakeUses")
    calls_eh_return: bool | None = key("callsEHReturn", False)
    calls_unwind_init: bool | None = key("callsUnwindInit", False)
    has_eh_catchret: bool | None = key("hasEHCatchret", False)
    has_eh_cont_target: bool | None = key("hasEHContTarget", False)
    has_eh_scopes: bool | None = key("hasEHScopes", False)
    has_eh_funclets: bool | None = key("hasEHFunclets", False)
    is_outlined: bool | None = key("isOutlined", False)
    debug_instr_ref: bool | None = key("debugInstrRef", False)
    fails_verification: bool | None = key("failsVerification", False)
    tracks_debug_user_values: bool | None = key("tracksDebugUserValues", False)
    registers: list[header.VirtualRegister] | None = key("registers", [])
    liveins: list[header.LiveIn] | None = key("liveins", [])
    callee_saved_registers: list[str] | None = key(
        "calleeSavedRegisters", flow=True, refers=Refers.PHYSICAL
    )
    frame_info: header.FrameInfo | None = key("frameInfo")
    fixed_stack: list[header.FixedStackObject] | None = key("fixedStack", [])
    stack: list[header.StackObject] | None = key("stack", [])
    entry_values: list[header.EntryValue] | None = key("entry_values", [])
    call_sites: list[header.CallSite] | None = key("callSites", [])
    debug_value_substitutions: list[header.DebugValueSubstitution] | None = key(
        "debugValueSubstitutions", []
    )
    constants: list[header.Constant] | None = key("constants", [])
    machine_function_info: MachineFunctionInfo | None = key("machineFunctionInfo")
    jump_table: header.JumpTable | None = key("jumpTable")
    machine_metadata_nodes: list[str] | None = key("machineMetadataNodes", [], refers=Refers.IR)
    called_globals: list[header.CalledGlobal] | None = key("calledGlobals", [])
    prefetch_targets: list[str] | None = key("prefetch-targets", [], flow=True)
    body: list[Block] | None = key("body")

    body_end_comments: tuple[str, ...] = Field((), exclude_if=not_, repr=False)
    """The `;` comments after the last instruction."""
    source: Unstored[Source | None] = Field(None, repr=False)
    incomplete: Unstored[bool] = Field(False, repr=False)
    """Whether the parser left out a part that it could not read."""

    @property
    def blocks(self) -> list[Block]:
        """The body, or no blocks if there is none."""
        return self.body if self.body is not None else []

    def instructions(self) -> Iterator[Instruction]:
        """Every instruction in order, those inside bundles too."""
        for block in self.blocks:
            yield from block.instructions


@dataclass(frozen=True, slots=True, repr=False)
class Layout(FrozenNode):
    """Spacing that differs between llc's releases. It is kept so that each prints back the same."""

    blank_before_end: Sparse[bool] = False
    """Up to LLVM 19, an empty line precedes each `...`."""
    padded_attachments: Sparse[bool] = False
    """LLVM 21 puts two spaces between a comma and an attachment such as `debug-location`."""
    loose_lists: Sparse[bool] = False
    """Up to LLVM 18, an empty `successors:` ends in a space, and an empty line follows the lists
    of a block that has no instructions."""


class Module(BaseModel):
    """A `.mir` file."""

    model_config = YamlMapping.model_config

    format_version: Literal[1, 2] = FORMAT_VERSION
    """The version of the JSON form. Version 1 held every integer as a number."""
    comments: Sparse[list[str]] = Field(default_factory=list)
    """The lines before the first document, where RUN lines stand."""
    ir: Maybe[str] = None
    """The embedded LLVM IR as written, less its indentation."""
    functions: list[Function] = Field(default_factory=list)
    end_comments: Sparse[list[str]] = Field(default_factory=list)
    """The lines after the last document."""
    layout: Layout = Field(Layout(), exclude_if=lambda layout: layout == Layout(), repr=False)
    source: Unstored[Source | None] = Field(None, repr=False)
    ir_line: Unstored[int] = Field(0, repr=False)
    """The source line on which the IR's text starts."""

    @field_validator("format_version")
    @classmethod
    def _upgrade(cls, version: int) -> int:
        return FORMAT_VERSION

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Module):
            return NotImplemented
        return all(getattr(self, name) == getattr(other, name) for name in stored_fields(Module))

    @property
    def lit_text(self) -> str:
        """The text to read RUN lines from: the source, with any edits to `comments` applied."""
        source = self.source
        if source and source.comments == self.comments:
            return source.text
        return "\n".join([*self.comments, *(source.lines[source.comments_end :] if source else ())])

    def function(self, name: str) -> Function:
        """The function of that name."""
        for function in self.functions:
            if function.name == name:
                return function
        names = [function.name for function in self.functions]
        raise MirtoolError(f"there is no function '{name}'{did_you_mean(name, names)}")
