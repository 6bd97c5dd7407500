"""The sections of a target file that hold dataclasses, each with a format version of its own."""

from typing import TypeVar

from pydantic import TypeAdapter, ValidationError

from mirtool.diagnostics import MirtoolError
from mirtool.target.target import Target

T = TypeVar("T")

SECTION_VERSION = 1


def encode_section(content: object) -> object:
    """The JSON value of a section."""
    stored = TypeAdapter(type(content)).dump_python(content, mode="json", exclude_defaults=True)
    return {"format_version": SECTION_VERSION, **stored}


def decode_section(target: Target, name: str, kind: type[T]) -> T | None:
    """The content of a section, or None if the target has none of that name."""
    stored = target.section(name)
    if stored is None:
        return None
    place = f"the {name} in {target.tables.path}"
    if isinstance(stored, dict) and stored.get("format_version") != SECTION_VERSION:
        raise MirtoolError(
            f"{place} have format {stored.get('format_version')}, and this mirtool reads format "
            f"{SECTION_VERSION}; upgrade mirtool, or import the target again"
        )
    try:
        return TypeAdapter(kind).validate_python(stored)
    except ValidationError as error:
        raise MirtoolError(f"{place} are damaged; import the target again") from error
