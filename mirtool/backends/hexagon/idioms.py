"""How ordinary code for Hexagon is written."""

from mirtool.backends.idioms import Idioms


class HexagonIdioms(Idioms):
    call = "J2_call"
    returns = "PS_jmpret"
