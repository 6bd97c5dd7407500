"""AMDGPU's own generic opcodes for integers."""

from mirtool.interpreter.domain.terms import Term
from mirtool.interpreter.opcodes.arithmetic import extremum
from mirtool.interpreter.opcodes.bits import zeros
from mirtool.interpreter.opcodes.float_conversions import from_integer
from mirtool.interpreter.step import Step, lanewise


@lanewise("G_AMDGPU_FFBH_U32", "G_AMDGPU_FFBL_B32", target="AMDGPU")
def find_first_bit(step: Step, a: Term) -> Term:
    return a.eq(0).choose(-1, zeros(a, leading="FFBH" in step.opcode).resize(step.width))


@lanewise(*(f"G_AMDGPU_CVT_F32_UBYTE{byte}" for byte in range(4)), target="AMDGPU")
def convert_byte(step: Step, a: Term) -> Term:
    return from_integer(step, a.slice(8 * int(step.opcode[-1]), 8))


@lanewise("G_AMDGPU_SMED3", "G_AMDGPU_UMED3", target="AMDGPU")
def median(step: Step, a: Term, b: Term, c: Term) -> Term:
    least, most = (step.opcode[-5] + name for name in ("MIN", "MAX"))
    return extremum(most, extremum(least, a, b), extremum(least, extremum(most, a, b), c))
