"""How ordinary code for AVR is written."""

from mirtool.backends.idioms import Idioms


class AVRIdioms(Idioms):
    call = "CALLk"
    returns = "RET"
