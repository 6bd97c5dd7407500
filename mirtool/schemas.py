"""The JSON Schemas of a `.mir` file's documents and of the export.

`python -m mirtool.schemas FOLDER` writes them.
"""

import json
import sys
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Literal, Union, get_args, get_origin

from pydantic import JsonValue

from mirtool.dialect import MAIN, NEWEST, OLDEST, dialect_of
from mirtool.dialect.keys import key_paths
from mirtool.files import write_file
from mirtool.model import Function, Module
from mirtool.model.mapping import Key, Range, YamlMapping, keys_of
from mirtool.syntax.parse_header import BOOLEANS

__all__ = ["document_schema", "export_schema"]

Schema = dict[str, JsonValue]

_DIALECT = "https://json-schema.org/draft/2020-12/schema"
_EDITORS_DIALECT = "http://json-schema.org/draft-07/schema#"
_TEXT: Schema = {"type": ["string", "number", "boolean"]}
"""llc reads any scalar as text if the key takes text, so `name: 010` is fine."""
_BOOLEAN: Schema = {"type": ["boolean", "string"], "pattern": f"^({'|'.join(BOOLEANS)}|<none>)$"}
_INTEGER: Schema = {"type": ["integer", "string"], "pattern": "^(-?[0-9][0-9a-fA-FxXo]*|<none>)$"}


def export_schema() -> Schema:
    """The schema of what `mirtool export` writes and `mirtool import` reads."""
    return {
        "$schema": _DIALECT,
        **Module.model_json_schema(),
        "title": "mirtool's export of a MIR file",
        "required": ["format_version"],
    }


def document_schema() -> Schema:
    """The schema of each YAML document of a `.mir` file, with the keys of every LLVM version."""
    return {
        "$schema": _EDITORS_DIALECT,
        "title": "LLVM Machine IR",
        "description": "A machine function or, as the first document, a block of LLVM IR.",
        **_mapping(Function),
        "type": ["object", "string", "null"],
    }


def _mapping(model: type[YamlMapping]) -> Schema:
    properties: Schema = {}
    required: list[JsonValue] = []
    for name, key in keys_of(model).items():
        field = model.model_fields[name]
        value: Schema = {"type": "string"} if name == "body" else _value(field.rebuild_annotation())
        properties[key.name] = value | _facts(key, key_paths(model)[name])
        if field.is_required():
            required.append(key.name)
    schema: Schema = {"type": ["object", "null"], "additionalProperties": False}
    if required:
        schema["required"] = required
    return schema | {"properties": properties}


def _value(annotation: object) -> Schema:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin in (Union, UnionType):
        choices = [_value(choice) for choice in arguments if choice is not NoneType]
        return choices[0] if len(choices) == 1 else {"anyOf": [*choices]}
    if origin is Annotated:
        limits = next((fact for fact in arguments if isinstance(fact, Range)), None)
        return _integer(limits) if limits else _value(arguments[0])
    if origin is Literal:
        return {"enum": [*arguments]}
    if origin is list:
        return {"type": ["array", "null"], "items": _value(arguments[0])}
    if origin is dict:
        return {"type": ["object", "null"], "additionalProperties": _value(arguments[1])}
    if isinstance(annotation, type) and issubclass(annotation, YamlMapping):
        return _mapping(annotation)
    return _BOOLEAN if annotation is bool else _TEXT


def _integer(limits: Range) -> Schema:
    return {**_INTEGER, "minimum": limits.low, "maximum": limits.high}


def _facts(key: Key, path: str) -> Schema:
    """The description and the default that an editor shows for a key."""
    notes = [f"Only for {key.target}."] if key.target else []
    versions = (*range(OLDEST, NEWEST + 1), MAIN)
    first, *_, last = [each for each in versions if dialect_of(each).has_key(path, key.target)] * 2
    if first > OLDEST:
        notes.append("Only on LLVM's main branch." if first == MAIN else f"From LLVM {first}.")
    if last < MAIN:
        notes.append(f"Up to LLVM {last}.")
    facts: Schema = {"description": " ".join(notes)} if notes else {}
    if isinstance(key.default, bool | int | str):
        facts["default"] = key.default
    return facts


def schema_files() -> dict[str, str]:
    """The text of each file of schemas/, by its name."""
    schemas = {"mir-document": document_schema(), "mir-export": export_schema()}
    return {
        f"{name}.schema.json": json.dumps(schema, indent=2) + "\n"
        for name, schema in schemas.items()
    }


if __name__ == "__main__":
    for file_name, text in schema_files().items():
        write_file(Path(sys.argv[1], file_name), text)
