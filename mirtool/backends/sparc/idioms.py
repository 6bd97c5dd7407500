"""How ordinary code for SPARC is written."""

from mirtool.backends.idioms import Idioms


class SparcIdioms(Idioms):
    call = "CALL"
    returns = "RETL"
    call_mask = "csr"
