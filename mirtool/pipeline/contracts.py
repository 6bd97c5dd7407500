"""What each pass requires of a function, and what it does to the function's properties."""

from dataclasses import dataclass
from enum import StrEnum

from mirtool import analysis
from mirtool.model import Function
from mirtool.target import Tables, load_tables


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
        inferred = analysis.properties_of(function)
        held |= {name: getattr(inferred, FIELDS[name]) for name in INFERRED if held[name] is None}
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
        """How a pass broke this contract, given the properties before and after it."""
        for name in Property:
            if name in self.sets and name not in after:
                return f"the pass must set {name}, and did not"
            if name in before and name not in after and name not in self.clears:
                return f"the function lost {name}, which the pass does not say that it clears"
        return None


def contract_of(name: str, tables: Tables | None = None) -> Contract:
    """What one of llc's passes declares, in `tables` or else in the newest release.

    A pass that declares nothing, or that the tables lack, can run on any function.
    """
    declared = (tables or load_tables()).passes.get(name)
    if declared is None:
        return NO_CONTRACT
    requires = frozenset(each for each in Property if each in declared.requires)
    # Whether an allocator sets noVRegs depends on how the target has set up that instance.
    sets = frozenset(each for each in Property if each in declared.sets) - {Property.NO_VREGS}
    clears = frozenset(each for each in Property if each in declared.clears)
    return Contract(requires, sets, clears | NO_CONTRACT.clears)


NO_CONTRACT = Contract(clears=INFERRED | {Property.TRACKS_LIVENESS})
"""LLVM's passes drop these properties without declaring it. Only GlobalISel's marks must stay."""
