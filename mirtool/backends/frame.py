"""What a function's header and IR say about its frame when llc fixes the reserved registers."""

from mirtool.dialect.feature import FeatureRow
from mirtool.model import FrameInfo
from mirtool.model.mapping import keys_of
from mirtool.rulekit.context import FunctionContext

_UNKNOWN_SIZE = keys_of(FrameInfo)["max_call_frame_size"].default
_NO_INFO = FrameInfo.model_construct()


def reading_undefined(register: str, signature: str = "void @f()", header: str = "") -> str:
    """A sample that reads a register without defining it, which is valid only if it is reserved."""
    return (
        f"--- |\n  define {signature} {{ unreachable }}\n...\n---\nname: f\n"
        f"tracksRegLiveness: true\n{header}\nbody: |\n  bb.0:\n    KILL implicit ${register}\n"
    )


FRAME_FEATURES = {
    "naked functions have no frame": FeatureRow(
        reading_undefined("rbp", "void @f() naked", "hasEHFunclets: true"),
        "-mtriple=x86_64",
        "Using an undefined physical register",
        since=20,
    ),
}
"""The rows of the dialect table that hold for the frames of all targets."""


class Frame:
    """The facts by which a target decides on a frame pointer and a base pointer."""

    def __init__(self, context: FunctionContext, stack_alignment: int) -> None:
        self.function = function = context.function
        self.selection = context.selection
        self.dialect = context.dialect
        self.info = function.frame_info or _NO_INFO
        self.attributes = context.selection.attributes(function)
        self.convention = context.ir.calling_convention if context.ir else "ccc"
        self.is_dynamic = any(each.type == "variable-sized" for each in function.stack or ())
        self._stack_alignment = stack_alignment

    @property
    def max_call_frame_size(self) -> int | None:
        size = self.info.max_call_frame_size
        return None if size == _UNKNOWN_SIZE else size

    @property
    def wants_realignment(self) -> bool:
        """Whether an attribute asks for realignment, or an object is aligned beyond the stack."""
        if "stackrealign" in self.attributes or "alignstack" in self.attributes:
            return True
        objects = (*(self.function.fixed_stack or ()), *(self.function.stack or ()))
        alignments = [
            each.alignment or 1
            for each in objects
            if (each.stack_id or "default").startswith(("default", "scalable"))
        ]
        return max([self.info.max_alignment or 1, *alignments]) > self._stack_alignment

    @property
    def is_realigned(self) -> bool:
        return "no-realign-stack" not in self.attributes and self.wants_realignment

    @property
    def is_naked(self) -> bool:
        """Whether it is naked, and so has no frame pointer whatever else is true."""
        return "naked" in self.attributes and self.dialect.has("naked functions have no frame")

    @property
    def has_stack_maps(self) -> bool:
        return bool(self.info.has_stack_map or self.info.has_patch_point)

    @property
    def keeps_pointer(self) -> bool:
        """Whether `"frame-pointer"` forbids eliminating it."""
        policy = self._policy
        return policy == "all" or (policy.startswith("non-leaf") and bool(self.info.has_calls))

    @property
    def reserves_pointer(self) -> bool:
        """Whether `"frame-pointer"` sets the register aside, even if it holds no frame pointer."""
        return self._policy in ("all", "non-leaf", "reserved")

    @property
    def needs_pointer(self) -> bool:
        """Whether there is one of the reasons for a frame pointer that most targets share."""
        return self.needs_pointer_unaligned or self.is_realigned

    @property
    def needs_pointer_unaligned(self) -> bool:
        """Whether there is such a reason other than realigning the stack."""
        return self.is_dynamic or self.keeps_pointer or bool(self.info.is_frame_address_taken)

    @property
    def _policy(self) -> str:
        return self.info.frame_pointer_policy or self.attributes.get("frame-pointer", "none")
