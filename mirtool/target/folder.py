"""One folder of a target file: a target's tables, or those that all targets share."""

from collections.abc import Callable, Container, Mapping
from functools import cached_property

from mirtool.target.archive import Archive, Json, Record, Rows, Table
from mirtool.target.choice import Choice
from mirtool.target.format1 import Format1Decoder
from mirtool.target.rows import Decoder

COMMON = "common"

Setting = str | int | bool | tuple[str, ...] | None

DEFAULT_SETTINGS: Mapping[str, Setting] = {
    "data_layout": "",
    "pointer_size": 64,
    "vector_index_size": 64,
    "hw_mode": 0,
    "call_frame_setup": None,
    "call_frame_destroy": None,
    "stack_grows_down": True,
    "local_area_offset": 0,
    "stack_ids": ("default", "noalloc"),
    "uses_sjlj_exceptions": False,
    "tracks_subreg_liveness": False,
    "callee_saved": (),
    "stack_alignment": None,
    "stack_pointer": None,
    "jump": None,
    "scalar_true": None,
    "float_true": None,
    "vector_true": None,
}
"""The plain attributes of `Subtarget`, each with its value if the tables do not give one."""


class Folder:
    """Opens each member of a folder once, and shares it among the subtargets that use it."""

    def __init__(self, archive: Archive, name: str) -> None:
        self.archive = archive
        self.name = name
        self._rows: dict[str, Rows] = {}
        self._documents: dict[str, Json] = {}
        self._tables: dict[tuple[str, int], Table[Json]] = {}

    @cached_property
    def decoder(self) -> Decoder:
        """The decoder that turns this folder's rows into records."""
        kind = Format1Decoder if self.archive.format == 1 else Decoder
        return kind(*map(self.rows, ("registers", "classes", "subreg_indices", "operands")))

    def rows(self, table: str) -> Rows:
        """A table, as it is stored."""
        if table not in self._rows:
            self._rows[table] = Rows(self.archive, f"{self.name}/{table}")
        return self._rows[table]

    def table(
        self, table: str, decode: Callable[[str, int, Json], Record], variant: int = 0
    ) -> Table[Record]:
        """One variant of a table."""
        key = table, variant
        if key not in self._tables:
            self._tables.setdefault(key, Table(self.rows(table), decode, variant))
        return self._tables[key]

    def optional_table(
        self, table: str, decode: Callable[[str, int, Json], Record]
    ) -> Mapping[str, Record]:
        """Like `table`, but empty if the file lacks the table."""
        is_there = f"{self.name}/{table}/index.json" in self.archive
        return self.table(table, decode) if is_there else {}

    def optional_document(self, name: str) -> Json | None:
        """Like `document`, but None if the file lacks the member."""
        return self.document(name) if f"{self.name}/{name}.json" in self.archive else None

    def document(self, name: str) -> Json:
        """The value of the member `name`.json."""
        if name not in self._documents:
            self._documents[name] = self.archive.load(f"{self.name}/{name}.json")
        return self._documents[name]


def pick(stored: Json, facts: Container[str]) -> Json:
    """The value that a stored `Choice` has for these facts."""
    return Choice(*stored).pick(facts)
