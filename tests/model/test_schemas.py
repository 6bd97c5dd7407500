"""The files in schemas/ follow the model, take real files, and refuse wrong ones."""

import json
from pathlib import Path

import pytest
from jsonschema.validators import validator_for
from ruamel.yaml import YAML

import mirtool
from mirtool.schemas import schema_files
from mirtool.syntax import to_json

FOLDER = Path(__file__).parents[2] / "schemas"


def validator(name):
    schema = json.loads((FOLDER / f"{name}.schema.json").read_text())
    kind = validator_for(schema)
    kind.check_schema(schema)
    return kind(schema)


DOCUMENT, EXPORT = validator("mir-document"), validator("mir-export")


def test_the_schemas_have_not_drifted():
    stored = {path.name: path.read_text() for path in FOLDER.glob("*.json")}
    assert stored == schema_files(), "run: python -m mirtool.schemas schemas"


def test_the_documents_of_real_files_follow_their_schema(corpus):
    checked = 0
    for path in [
        *corpus.glob("valid/*-finalize-isel.mir"),
        *corpus.glob("field-reports/new-*.mir"),
    ]:
        text = path.read_text()
        if "fwdArgRegs" not in text:  # llc prints those as no YAML library reads them.
            for document in YAML(typ="safe").load_all(text):
                DOCUMENT.validate(document)
                checked += 1
    assert checked > 30


@pytest.mark.parametrize(
    "document",
    [
        {"alignment": 4},
        {"name": "f", "failed_isel": True},
        {"name": "f", "comments": {}},
        {"name": "f", "legalized": "maybe"},
        {"name": "f", "body": []},
        {"name": "f", "registers": [{"id": 0}]},
        {"name": "f", "frameInfo": {"stackSize": -1}},
        {"name": "f", "stack": [{"id": 0, "type": "heap"}]},
    ],
    ids=str,
)
def test_a_wrong_document_is_refused(document):
    assert not DOCUMENT.is_valid(document)


def test_scalars_are_taken_as_llc_takes_them():
    DOCUMENT.validate({"name": 10, "legalized": "yes", "alignment": "4", "registers": None})


def test_exports_follow_their_schema(corpus):
    EXPORT.validate(json.loads((Path(__file__).parent / "stored/export-1.json").read_text()))
    data = json.loads(to_json(mirtool.load(corpus / "valid/amdgpu-kernel-emission.mir")))
    EXPORT.validate(data)
    data["functions"][0]["body"][0]["instructions"][0]["operands"][0]["kind"] = "text"
    assert not EXPORT.is_valid(data)
    assert not EXPORT.is_valid({"functions": []})
