"""How ordinary code for LoongArch is written."""

from mirtool.backends.idioms import Idioms


class LoongArchIdioms(Idioms):
    call = "PseudoCALL"
    returns = "PseudoRET"
