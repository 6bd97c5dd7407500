"""GlobalISel's generic opcodes: what each takes and gives.

The verifier checks instructions against these signatures, and the fuzzer draws instructions from
them.
"""

from mirtool.generic.drawing import draw as draw
from mirtool.generic.operands import GenericOperands as GenericOperands
from mirtool.generic.operands import Typed as Typed
from mirtool.generic.signature import Access as Access
from mirtool.generic.signature import Aspect as Aspect
from mirtool.generic.signature import Domain as Domain
from mirtool.generic.signature import OtherSlot as OtherSlot
from mirtool.generic.signature import RegisterSlot as RegisterSlot
from mirtool.generic.signature import Signature as Signature
from mirtool.generic.table import INTRINSIC_OPCODES as INTRINSIC_OPCODES
from mirtool.generic.table import SIGNATURES as SIGNATURES
from mirtool.generic.table import intrinsic_opcode as intrinsic_opcode
from mirtool.generic.types import TypeFacts as TypeFacts
from mirtool.generic.types import UnknownFactError as UnknownFactError
