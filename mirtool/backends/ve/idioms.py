"""How ordinary code for VE is written."""

from mirtool.backends.idioms import Idioms


class VEIdioms(Idioms):
    call = "CALLr"
    returns = "RET"
