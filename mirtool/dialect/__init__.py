"""What each LLVM has: its keys, its forms of syntax, and the checks that it makes."""

from mirtool.dialect.dialect import Dialect as Dialect
from mirtool.dialect.dialect import dialect_of as dialect_of
