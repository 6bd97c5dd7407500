"""What LLVM's verifier asks a target's C++ code, and the tables cannot say."""

from functools import cache
from importlib import import_module
from importlib.util import find_spec

from mirtool.verifier.backends.base import Backend

__all__ = ["Backend", "backend_for"]


@cache
def backend_for(target: str | None) -> Backend:
    """The `BACKEND` of the module here that is named after the target, else the common one."""
    name = f"{__name__}.{(target or '').lower()}"
    if target and target.isalnum() and find_spec(name):
        backend: Backend = import_module(name).BACKEND
        return backend
    return Backend()
