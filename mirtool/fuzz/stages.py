"""The places in the pipeline for which functions can be generated."""

from enum import StrEnum


class Stage(StrEnum):
    """How far code generation has come."""

    GENERIC = "generic"
    LEGALIZED = "legalized"
    REGBANK_SELECTED = "regbank-selected"
    SELECTED = "selected"
    ALLOCATED = "allocated"
    FAILED_ISEL = "failed-isel"

    @property
    def is_legal(self) -> bool:
        """Whether its instructions are generic ones that the legalizer would leave alone."""
        return self in (Stage.LEGALIZED, Stage.REGBANK_SELECTED)

    @property
    def is_generic(self) -> bool:
        """Whether its instructions are GlobalISel's."""
        return self not in (Stage.SELECTED, Stage.ALLOCATED)
