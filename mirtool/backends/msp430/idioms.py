"""How ordinary code for MSP430 is written."""

from mirtool.backends.idioms import Idioms


class MSP430Idioms(Idioms):
    call = "CALLi"
    returns = "RET"
