"""Having llc skip its optional passes, by way of `-opt-bisect-limit`."""

import re

from mirtool.llvm import Llc
from mirtool.pipeline.isolation import Batch
from mirtool.pipeline.plan import LlcStep

NO_OPTIONAL_PASSES = "-opt-bisect-limit=0"
REQUIRED_REMARK = "or a later pass that llc cannot leave out"
"""What to add when a fault is still there with no optional pass, and the selector is blamed."""

_LIST_THEM = "-opt-bisect-limit=-1"


def limit_after(llc: Llc, alone: Batch, step: LlcStep) -> str:
    """The flag with which llc skips the optional passes after `step`, on a batch of one function.

    Passes on IR visit the module's other functions too, and llc counts those in between.
    """
    log = llc.run(alone.text, *step.flags, _LIST_THEM).stderr
    subject = rf"function \({re.escape(alone.names[0])}\)|module \(.*"
    numbers = re.findall(
        rf"^BISECT: running pass \((\d+)\) .* on (?:{subject})$", log, re.MULTILINE
    )
    return f"-opt-bisect-limit={numbers[-1] if numbers else 0}"


def is_optional(llc: Llc, text: str, name: str) -> bool:
    """Whether llc could skip that pass on the MIR `text`."""
    return "BISECT: running pass" in llc.run(text, f"-run-pass={name}", _LIST_THEM).stderr
