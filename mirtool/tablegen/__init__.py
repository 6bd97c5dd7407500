"""Importing a target from its TableGen description."""

from mirtool.tablegen.importer import import_tablegen
from mirtool.tablegen.tblgen import TableGenError

__all__ = ["TableGenError", "import_tablegen"]
