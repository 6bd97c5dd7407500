"""How ordinary code for WebAssembly is written."""

from mirtool.backends.idioms import Idioms


class WebAssemblyIdioms(Idioms):
    call = "CALL"
    returns = "RETURN"
