"""What each LLVM has: its keys, its forms of syntax, and the checks that it makes."""

from mirtool.dialect.answers import Answers as Answers
from mirtool.dialect.dialect import NEWEST as NEWEST
from mirtool.dialect.dialect import OLDEST as OLDEST
from mirtool.dialect.dialect import Dialect as Dialect
from mirtool.dialect.dialect import dialect_of as dialect_of
from mirtool.dialect.dialect import parse_version as parse_version
from mirtool.dialect.feature import MAIN as MAIN
