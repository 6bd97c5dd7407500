"""How ordinary code for Lanai is written."""

from mirtool.backends.idioms import Idioms


class LanaiIdioms(Idioms):
    call = "CALL"
    returns = "RET"
