"""The fields declare what they refer to, and one walk finds it."""

import mirtool
from mirtool.edit import rename
from mirtool.model.fields import Refers
from mirtool.model.references import attached, header_references, table_entries
from mirtool.syntax import parse_instruction

TEXT = """\
name: f
registers:
  - { id: 0, class: gpr, preferred-register: '', anti-hints: [ '%1', '%0' ] }
liveins:
  - { reg: '$x0', virtual-reg: '%1' }
frameInfo:
  stackProtector: '%stack.3'
  savePoint: '%bb.0'
  restorePoint:
    - { point: '%bb.0', registers: [ '$x19' ] }
stack:
  - { id: 3, name: '%1', size: 8, debug-info-variable: '!4' }
machineFunctionInfo:
  scavengeFI: '%stack.3'
body: |
  bb.0:
"""


def test_the_references_of_a_header():
    [function] = mirtool.loads(TEXT).functions
    assert [(each.key.refers.name, each.text) for each in header_references(function)] == [
        *(("VIRTUAL", "%1"), ("VIRTUAL", "%0"), ("PHYSICAL", "$x0"), ("VIRTUAL", "%1")),
        *(("STACK", "%stack.3"), ("BLOCK", "%bb.0"), ("BLOCK", "%bb.0"), ("PHYSICAL", "$x19")),
        *(("IR_VALUE", "%1"), ("METADATA", "!4"), ("STACK_POSITION", "%stack.3")),
    ]
    assert [entry.reference for entry in table_entries(function)] == ["%0", "%stack.3"]


def test_renaming_follows_the_declared_kinds_and_not_the_look_of_a_text():
    [function] = mirtool.loads(TEXT).functions
    rename(function, {"%1": "%7", "%bb.0": "%bb.2", "%stack.3": "%stack.0"})
    assert [each.text for each in header_references(function)] == [
        *("%7", "%0", "$x0", "%7", "%stack.0", "%bb.2", "%bb.2", "$x19", "%1", "!4", "%stack.3")
    ]


def test_the_attachments_of_an_instruction():
    instruction = parse_instruction("OP pcsections !0, cfi-type 7, debug-location !2")
    assert dict(attached(instruction)) == {"pcsections": 0, "cfi-type": 7, "debug-location": 2}
    assert dict(attached(instruction, Refers.METADATA)) == {"pcsections": 0}
