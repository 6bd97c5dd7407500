import pytest

from mirtool.llvm.printout import Printout
from mirtool.pipeline.rereading import Rereader
from mirtool.syntax import dumps, loads

TWICE = """\
---
name:            f
registers:
  - { id: 0, class: gpr32 }
  - { id: 1, class: gpr32 }
body:             |
  bb.0:
    successors: %bb.1(0x80000000)
  
    HINT 0
    HINT 0
  
  bb.1:
    BUNDLE {
      HINT 0
    }
    RET_ReallyLR
...
"""  # noqa: W293


def test_functions_put_together_from_parts_are_those_that_the_parser_gives(corpus):
    reader, read = Rereader(), 0
    for file in sorted((corpus / "valid").glob("*.mir")):
        for text in Printout.of(file.read_text()).functions:
            if function := reader.read(text):
                module = loads(text)
                assert function.model_dump() == module.functions[0].model_dump()
                assert dumps(module, "canonical") == text
                read += 1
    assert read > 20


def test_equal_instructions_are_distinct_objects():
    function = Rereader().read(TWICE)
    assert function.model_dump() == loads(TWICE).functions[0].model_dump()
    assert len(set(map(id, function.instructions()))) == 5


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("name:            f", "name: f"),
        ("id: 1, class", "id: 1,  class"),
        ("(0x80000000)", "(2147483648)"),
        ("    HINT 0\n  \n", "    HINT 0,, 1\n  \n"),
        ("      HINT 0", "      HINT  0"),
        ("HINT 0\n  \n", "HINT 0 /* why */ :: (load (s8))\n  \n"),
    ],
)
def test_a_new_part_that_does_not_read_back_is_noticed_among_known_ones(old, new):
    reader = Rereader()
    assert reader.read(TWICE)
    assert reader.read(TWICE.replace(old, new)) is None
