"""The patterns come from the targets that the tests of the import describe."""

from tests.tablegen.conftest import (  # noqa: F401
    function,
    imported,
    modes,
    of_bytes,
    riscv_slice,
    tblgen,
    toy,
    without_target_intrinsics,
)
