"""How ordinary code for NVPTX is written."""

from mirtool.backends.idioms import Idioms


class NVPTXIdioms(Idioms):
    call = "CALL_UNI"
    returns = "Return"
