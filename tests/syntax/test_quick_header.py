"""The quick way to read a header gives what the full reader gives, to the line of each key."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mirtool
from mirtool.model.mapping import nested_mappings
from mirtool.syntax import parse_function
from mirtool.syntax.plain_yaml import parse_plain_yaml
from mirtool.syntax.yaml_tree import parse_yaml

TABLES = {
    "entries over several lines": """
stack:
  - { id: 0, name: a.b, size: 4,
      alignment: 4 }
  - { id: 1, name: c, size: 4,
      alignment: 4 }

  # The last one.
  - { id: 2, size: 8 }
fixedStack:
  - { id: 0, offset: 8 }
""",
    "a name that is none": "\nstack:\n  - { id: 0, name: null, size: 4 }\n",
    "two names": "\nstack:\n  - { id: 0, name: a, name: b, size: 4 }\n",
    "a name where none belongs": "\nregisters:\n  - { id: 0, name: a, class: gpr }\n",
    "mixed styles": "\nstack:\n  - { id: 0, size: 4 }\n  - id: 1\n    size: 4\n",
    "an entry inside a string": "\nstack:\n  - { id: 0, name: 'a\n  - { id: 1, b', size: 4 }\n",
    "an open brace": "\nstack:\n  - { id: 0, size: 4\n  - { id: 1, size: 4 }\n",
}


def outcome(text):
    module, mistakes = mirtool.parse(text)
    mappings = [*module.functions]
    for mapping in mappings:
        mappings += nested_mappings(mapping)
    return module, mistakes, [(each.lines, each.model_fields_set) for each in mappings]


def assert_both_ways_agree(texts, monkeypatch):
    quick = [outcome(text) for text in texts]
    monkeypatch.setattr(parse_function, "read_header", lambda *_, **__: None)
    assert quick == [outcome(text) for text in texts]


@pytest.mark.parametrize("table", TABLES.values(), ids=TABLES)
def test_a_table(table, monkeypatch):
    assert_both_ways_agree([f"---\nname: f{table}..."], monkeypatch)


def test_the_corpus(corpus, monkeypatch):
    paths = [path for folder in ("valid", "invalid") for path in (corpus / folder).rglob("*.mir")]
    assert_both_ways_agree([path.read_text() for path in paths], monkeypatch)


def test_equal_entries_share_nothing():
    entries = "".join(f"  - {{ id: {n}, class: gpr, flags: [ A ] }}\n" for n in (0, 1))
    first, second = mirtool.loads(f"name: f\nregisters:\n{entries}").functions[0].registers
    first.flags.append("B")
    first.unknown["key"] = 1
    assert (second.flags, second.unknown) == (["A"], {})


PLAIN = """\
frameInfo:
  stackSize:       -16
  savePoint:       ''
  inner:
    list:  [  ]
stack:
  - { id: 0, name: 'a b', size: 4, 
      flags: [], more: {} }
  - { id: 1}
name: f.1
"""  # noqa: W291 - llc leaves a space where it wraps a line.


@settings(max_examples=400)
@given(st.integers(0, len(PLAIN)), st.integers(0, 3), st.text(" \n:-,{}[]'#a1.", max_size=2))
def test_plain_yaml_is_read_as_the_library_reads_it(at, removed, inserted):
    assert parse_plain_yaml(PLAIN, 1)
    text = PLAIN[:at] + inserted + PLAIN[at + removed :]
    if plain := parse_plain_yaml(text, 1):
        assert plain == parse_yaml(text, 1).root
