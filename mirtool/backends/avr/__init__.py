"""AVR's calling conventions."""

from collections.abc import Mapping
from typing import ClassVar

from mirtool.backends.base import BackwardsBackend


class AVR(BackwardsBackend):
    convention_masks: ClassVar[Mapping[str, str]] = dict.fromkeys(
        ("avr_intrcc", "avr_signalcc", "signal"), "interrupts"
    )
