"""What each pass requires of a function, and what it does to the function's properties."""

from dataclasses import dataclass
from enum import StrEnum

from mirtool.model import Function
from mirtool.rulekit.survey import Survey


class Property(StrEnum):
    """A fact that a function carries, named by its key in MIR."""

    IS_SSA = "isSSA"
    NO_PHIS = "noPhis"
    NO_VREGS = "noVRegs"
    TRACKS_LIVENESS = "tracksRegLiveness"
    LEGALIZED = "legalized"
    REG_BANK_SELECTED = "regBankSelected"
    SELECTED = "selected"
    FAILED_ISEL = "failedISel"


FIELDS = {
    Property.IS_SSA: "is_ssa",
    Property.NO_PHIS: "no_phis",
    Property.NO_VREGS: "no_vregs",
    Property.TRACKS_LIVENESS: "tracks_reg_liveness",
    Property.LEGALIZED: "legalized",
    Property.REG_BANK_SELECTED: "reg_bank_selected",
    Property.SELECTED: "selected",
    Property.FAILED_ISEL: "failed_isel",
}

INFERRED = frozenset((Property.IS_SSA, Property.NO_PHIS, Property.NO_VREGS))
"""The properties that llc works out from the body when their key is absent."""

_SOURCES = {
    Property.IS_SSA: "it holds only up to phi-node-elimination",
    Property.NO_PHIS: "phi-node-elimination sets it",
    Property.NO_VREGS: "register allocation sets it",
    Property.LEGALIZED: "legalizer sets it",
    Property.REG_BANK_SELECTED: "regbankselect sets it",
    Property.SELECTED: "instruction-select sets it",
}


def properties_of(function: Function) -> tuple[Property, ...]:
    """The properties that llc gives `function` when it reads it."""
    held = {name: getattr(function, field) for name, field in FIELDS.items()}
    if any(held[name] is None for name in INFERRED):
        survey = Survey(function, None)
        inferred = {
            Property.IS_SSA: not survey.non_ssa,
            Property.NO_PHIS: survey.opcodes.isdisjoint(("PHI", "G_PHI")),
            Property.NO_VREGS: not survey.vregs,
        }
        held |= {name: value for name, value in inferred.items() if held[name] is None}
    return tuple(name for name, value in held.items() if value)


@dataclass(frozen=True, slots=True)
class Contract:
    """A function must have `requires` before the pass and `sets` after it.

    It may lose only the properties in `clears`.
    """

    requires: frozenset[Property] = frozenset()
    sets: frozenset[Property] = frozenset()
    clears: frozenset[Property] = frozenset()

    def refusal(self, properties: tuple[Property, ...]) -> str | None:
        """Why a function with `properties` may not go through the pass."""
        missing = [
            f"{name} ({_SOURCES[name]})" if name in _SOURCES else name
            for name in Property
            if name in self.requires and name not in properties
        ]
        return f"it lacks {' and '.join(missing)}" if missing else None

    def breach(self, before: tuple[Property, ...], after: tuple[Property, ...]) -> str | None:
        """How a pass that led from `before` to `after` did not keep its word."""
        for name in Property:
            if name in self.sets and name not in after:
                return f"the pass must set {name}, and did not"
            if name in before and name not in after and name not in self.clears:
                return f"the function lost {name}, which the pass does not say that it clears"
        return None


def contract_of(name: str) -> Contract:
    """The contract of one of llc's passes. One that declares none can run anywhere."""
    requires = frozenset(needed for needed, passes in _REQUIRED.items() if name in passes.split())
    return Contract(requires, frozenset(_SET.get(name, ())), _CLEARED_UNANNOUNCED)


# LLVM's passes drop these as they go, without declaring it. Only GlobalISel's marks must stay.
_CLEARED_UNANNOUNCED = INFERRED | {Property.TRACKS_LIVENESS}

# The allocators are absent: whether they set noVRegs depends on how a target has set them up.
_SET = {
    "legalizer": [Property.LEGALIZED],
    "regbankselect": [Property.REG_BANK_SELECTED],
    "amdgpu-regbankselect": [Property.REG_BANK_SELECTED],
    "instruction-select": [Property.SELECTED],
    "phi-node-elimination": [Property.NO_PHIS],
}

_REQUIRED = {
    Property.LEGALIZED: "regbankselect instruction-select",
    Property.REG_BANK_SELECTED: "instruction-select",
    Property.IS_SSA: """
        legalizer regbankselect instruction-select localizer loadstore-opt
        machine-cse peephole-opt processimpdefs
        gcn-dpp-combine si-fold-operands si-load-store-opt si-opt-vgpr-liverange vec-merger
        loongarch-merge-base-offset
        riscv-merge-base-offset riscv-vector-peephole riscv-vmv0-elimination
    """,
    Property.NO_PHIS: "greedy regallocbasic regallocfast branch-folder fasttileconfig tileconfig",
    Property.TRACKS_LIVENESS: "arm-low-overhead-loops wasm-optimize-live-intervals",
    Property.NO_VREGS: """
        break-false-deps funclet-layout if-converter implicit-null-checks machine-cp
        machine-latecleanup patchable-function post-RA-sched postra-machine-sink
        remove-loads-into-fake-uses shrink-wrap stackmap-liveness
        aarch64-a57-fp-load-balancing aarch64-collect-loh aarch64-copyelim
        aarch64-falkor-hwpf-fix-late aarch64-fix-cortex-a53-835769-pass aarch64-jump-tables
        aarch64-ldst-opt
        arm-cp-islands arm-fix-cortex-a57-aes-1742098 arm-ldst-opt arm-low-overhead-loops
        arm-mve-vpt arm-pseudo thumb2-it thumb2-reduce-size
        hexagon-cfg hexagon-cfi hexagon-copy-combine hexagon-gen-mux hexagon-nvj
        hexagon-packetizer hexagon-rdf-opt hwloopsfixup split-const-for-sdata
        lanai-mem-alu-combiner m68k-expand-pseudo
        mips-branch-expansion mips-delay-slot-filler mips-vr4300-mulmul-fix
        ppc-branch-select ppc-early-ret ppc-pre-emit-peephole
        riscv-copyelim riscv-load-store-opt
        systemz-elim-compare systemz-long-branch systemz-shorten-inst
        x86-codegen x86-compress-evex x86-fixup-LEAs x86-fixup-bw-insts x86-fixup-inst-tuning
        x86-fixup-vector-constants x86-pseudo
    """,
}
