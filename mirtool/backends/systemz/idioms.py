"""How ordinary code for SystemZ is written."""

from mirtool.backends.idioms import Idioms


class SystemZIdioms(Idioms):
    call = "CallBRASL"
    returns = "Return"
