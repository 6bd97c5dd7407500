"""Strategies for every node of the model. They make what MIR can spell, not what llc accepts."""

from dataclasses import replace
from functools import cache
from string import ascii_letters, digits
from types import NoneType, UnionType
from typing import Annotated, Literal, Union, get_args, get_origin

from hypothesis import strategies as st

from mirtool import model as m
from mirtool.model.body import BLOCK_FLAGS, INSTRUCTION_FLAGS
from mirtool.model.mapping import Range, YamlMapping, keys_of
from mirtool.model.memory import MEMORY_METADATA, Area, MemoryFlag, Ordering
from mirtool.model.names import escape
from mirtool.syntax import keywords

AWKWARD = [
    *("", " ", "a b", "0", "010", "1e3", "0x1F", "-", "a,b", "a: b", "a #b", "a;b", "a.b", "a$b"),
    *(
        "null",
        "~",
        "true",
        "yes",
        "'",
        '"',
        "\\",
        "\\0A",
        "`",
        "/* */",
        "{",
        "}",
        "[a]",
        "%0",
        "*a",
    ),
    *("---", "...", "\x01_Z1fv", "?f@@YAXXZ", "a\nb", "\t", "é", "\u2028", "\x85", "😀", "killed"),
    *(" = ", " :: ", ", debug-location ", "body: |", "x" * 90),
]


def maybe(strategy):
    return st.none() | strategy


def tuples(strategy, least=0, most=3):
    return st.lists(strategy, min_size=least, max_size=most).map(tuple)


def subset(choices):
    """In the order of `choices`, which is llc's."""
    return st.sets(st.sampled_from(choices)).map(lambda s: tuple(c for c in choices if c in s))


def word(first, rest=""):
    tail = st.text(ascii_letters + digits + "_" + rest, max_size=6)
    return st.builds(str.__add__, st.sampled_from(first), tail)


booleans = st.booleans()
u32 = st.integers(0, 2**32 - 1)
u64 = st.integers(0, 2**64 - 1)
offsets = st.integers(-(2**63), 2**63 - 1)
alignments = st.integers(0, 32).map(lambda power: 2**power)
texts = st.sampled_from(AWKWARD) | st.text(max_size=8)
one_line = texts.map(lambda text: "".join(filter(str.isprintable, text)).strip())
names = texts.map(escape) | st.sampled_from(["\\FF", "\\00"])
filled_names = names.filter(bool)
names_or_slots = names | u32
identifiers = word(["sub_", "GR", "_x"], "-$")
physical = word(["$r", "$noreg_", "$0"])
operand_comments = maybe(one_line.filter(lambda text: "*/" not in text))


def comment_lines(mark):
    return one_line.map(lambda text: f"{mark} {text}".rstrip())


def comments(mark):
    return st.builds(m.Comments, tuples(comment_lines(mark), most=2), maybe(comment_lines(mark)))


types = st.builds(
    lambda kind, number, lanes, scalable: m.LowLevelType(
        kind, number, lanes, scalable and bool(lanes)
    ),
    st.sampled_from(["s", "p", "i", "f", "bf"]),
    st.integers(1, 2**16 - 1),
    maybe(st.integers(2, 2**16 - 1)),
    booleans,
)
registers = st.builds(
    m.Register,
    physical
    | st.just(m.NO_REGISTER)
    | u32.map("%{}".format)
    | word(["%v", "%bb", "%-", "%$"], "-$"),
    is_def=booleans,
    register_class=maybe(st.just("_") | identifiers),
    type=maybe(types),
    subreg=maybe(identifiers),
    tied_def=maybe(u32),
    implicit=booleans,
    comment=operand_comments,
    **dict.fromkeys(keywords.REGISTER_FLAGS.values(), booleans),
).map(lambda register: replace(register, tied_def=None) if register.is_def else register)


@st.composite
def cfi_arguments(draw):
    directive = draw(st.sampled_from(sorted(keywords.CFI_ARGUMENTS)))
    once, _, repeated = keywords.CFI_ARGUMENTS[directive].partition("+")
    kinds = {"r": physical, "o": offsets, "u": u32, "b": st.integers(0, 255)}
    kinds["s"] = offsets | st.builds(m.MCSymbol, names)
    letters = once + repeated * draw(st.integers(0, 2))
    return directive, tuple(draw(kinds[letter]) for letter in letters)


def arguments(*strategies):
    return st.tuples(*strategies)


ARGUMENTS = {
    m.Immediate: arguments(st.integers(-(2**63), 2**64 - 1)),
    m.TypedImmediate: arguments(st.integers(2, 2**23), st.integers())
    | arguments(st.just(1), booleans),
    m.FloatImmediate: arguments(
        st.sampled_from(list(keywords.FLOAT_BITS)),
        st.sampled_from(["1.0", "-1.5e+10", "0xH3C00", "0x7FF8000000000000", "f0x3F80", "+inf"]),
    ),
    m.Mnemonic: arguments(word(["Vmcnt_", "id0_"])),
    m.SubRegisterIndex: arguments(filled_names),
    m.BlockRef: arguments(u32, maybe(filled_names)),
    m.StackRef: arguments(u32, maybe(filled_names), offsets),
    m.FixedStackRef: arguments(u32, offsets),
    m.ConstantRef: arguments(u32, offsets),
    m.JumpTableRef: arguments(u32, offsets),
    m.GlobalRef: arguments(names_or_slots, offsets),
    m.ExternalSymbol: arguments(names, offsets),
    m.MCSymbol: arguments(names, offsets),
    m.BlockAddress: arguments(names_or_slots, names_or_slots, offsets),
    m.TargetIndex: arguments(identifiers, offsets),
    m.RegisterMask: arguments(word(["csr_"])),
    m.CustomRegisterMask: arguments(tuples(physical)),
    m.LiveOut: arguments(tuples(physical, least=1)),
    m.LaneMask: arguments(u64),
    m.MetadataRef: arguments(u32),
    m.DIExpression: arguments(tuples(u64 | word(["DW_OP_", "DW_ATE_"]))),
    m.DebugInstrRef: arguments(u32, u32),
    m.CFIDirective: cfi_arguments(),
    m.Intrinsic: arguments(word(["llvm."], ".") | filled_names),
    m.Predicate: arguments(st.sampled_from(keywords.INTEGER_PREDICATES), st.just(False))
    | arguments(st.sampled_from(keywords.FLOAT_PREDICATES), st.just(True)),
    m.ShuffleMask: arguments(tuples(maybe(u32), least=1)),
    m.AsmFlags: arguments(tuples(st.sampled_from(list(keywords.ASM_FLAGS)), least=1)),
    m.AsmGroup: arguments(
        st.sampled_from(keywords.ASM_ROLES), maybe(identifiers), st.none(), booleans
    )
    | arguments(st.just("reguse"), st.none(), u32),
}


def flagged(kind):
    return st.builds(
        lambda values, flags, comment: kind(*values, target_flags=flags, comment=comment),
        ARGUMENTS[kind],
        tuples(identifiers, most=2),
        operand_comments,
    )


OPERANDS = {m.Register: registers, **{kind: flagged(kind) for kind in ARGUMENTS}}
ONLY_IN_ASM = (m.AsmFlags, m.AsmGroup)

POINTERS = {
    m.IRValue: st.builds(m.IRValue, names_or_slots),
    m.IRConstant: st.builds(m.IRConstant, one_line.filter(lambda text: "`" not in text)),
    m.MemoryArea: st.builds(m.MemoryArea, st.sampled_from(get_args(Area))),
    m.CallEntry: st.builds(
        m.CallEntry, st.builds(m.GlobalRef, names_or_slots) | st.builds(m.ExternalSymbol, names)
    ),
    m.CustomArea: st.builds(m.CustomArea, names),
}
pointers = st.one_of(
    *POINTERS.values(),
    st.builds(m.GlobalRef, names_or_slots),
    st.builds(m.StackRef, u32, maybe(filled_names)),
    st.builds(m.FixedStackRef, u32),
)


@st.composite
def memory_operands(draw):
    load, store = draw(st.sampled_from([(True, False), (False, True), (True, True)]))
    orderings = draw(tuples(st.sampled_from(get_args(Ordering)), most=2))
    pointer = draw(maybe(pointers))
    return m.MemoryOperand(
        flags=draw(subset(get_args(MemoryFlag))),
        target_flags=tuple(draw(st.lists(names, max_size=2, unique=True))),
        load=load,
        store=store,
        sync_scope=draw(maybe(names)),
        **dict(zip(("ordering", "failure_ordering"), orderings, strict=False)),
        size=draw(maybe(types | u64)),
        pointer=pointer,
        offset=draw(offsets) if pointer else 0,
        align=draw(maybe(alignments)),
        base_align=draw(maybe(alignments)),
        **{field: draw(maybe(u32)) for field in (*MEMORY_METADATA.values(), "addrspace")},
    )


def locations(inlined_at=u32):
    return st.builds(
        m.DILocation,
        line=u32,
        scope=u32,
        inlined_at=maybe(inlined_at),
        implicit_code=maybe(booleans),
        **dict.fromkeys(("column", "atom_group", "atom_rank", "ir_layers"), maybe(u32)),
    )


def instructions_of(opcodes, kinds):
    return st.builds(
        m.Instruction,
        opcodes,
        # A CFI directive takes all that follows it for its arguments.
        st.lists(
            st.one_of([OPERANDS[kind] for kind in kinds if kind is not m.CFIDirective]), max_size=4
        )
        | OPERANDS[m.CFIDirective].map(lambda directive: [directive]),
        subset(INSTRUCTION_FLAGS),
        tuples(memory_operands(), most=2),
        pre_instr_symbol=maybe(names),
        post_instr_symbol=maybe(names),
        deactivation_symbol=maybe(names_or_slots),
        debug_location=maybe(u32 | locations()),
        comments=comments(";"),
        **dict.fromkeys(
            ("heap_alloc_marker", "pcsections", "mmra", "cfi_type", "debug_instr_number"),
            maybe(u32),
        ),
    )


instructions = instructions_of(
    st.sampled_from(["COPY", "PHI", "G_ADD", "G_LOAD", "DBG_VALUE", "ADD32rr", "t2B", "JMP_1"]),
    [kind for kind in OPERANDS if kind not in ONLY_IN_ASM],
) | instructions_of(st.just("INLINEASM"), list(OPERANDS))
successors = st.builds(m.Successor, u32, maybe(u32), maybe(filled_names))
block_liveins = st.builds(m.BlockLiveIn, physical, maybe(u64))
plain_instructions = st.builds(m.Instruction, st.just("NOOP"), comments=comments(";"))


@st.composite
def blocks(draw, members=plain_instructions):
    body = draw(st.lists(members, max_size=4))
    for instruction in body[1:]:
        instruction.in_bundle = draw(booleans)
    edges = draw(maybe(st.lists(successors, max_size=2)))
    liveins = draw(st.lists(block_liveins, max_size=2))
    return m.Block(
        draw(u32),
        body,
        name=draw(maybe(filled_names)),
        ir_block=draw(maybe(names_or_slots)),
        flags=draw(subset(BLOCK_FLAGS)),
        ir_block_address_taken=draw(maybe(names_or_slots)),
        alignment=draw(maybe(alignments)),
        max_bytes_for_alignment=draw(maybe(u32)),
        section=draw(maybe(st.sampled_from(["Exception", "Cold"]) | u32)),
        bb_id=draw(maybe(tuples(u32, 1, 2))),
        call_frame_size=draw(maybe(u32)),
        successors=edges,
        liveins=liveins,
        comments=draw(comments(";")),
        successors_comments=m.Comments() if edges is None else draw(comments(";")),
        liveins_comments=draw(comments(";")) if liveins else m.Comments(),
    )


unknown_values = st.recursive(
    texts,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(texts, maybe(inner), max_size=2),
    max_leaves=3,
)


def values_of(annotation, nested):
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin in (Union, UnionType):
        choices = (each for each in arguments if each is not NoneType)
        return st.one_of([values_of(each, nested) for each in choices])
    if origin is Annotated:
        limits = next((each for each in arguments if isinstance(each, Range)), None)
        return st.integers(limits.low, limits.high) if limits else values_of(arguments[0], nested)
    if origin is Literal:
        return st.sampled_from(arguments)
    if origin is list:
        return st.lists(values_of(arguments[0], nested), max_size=2)
    if origin is dict:
        return st.dictionaries(texts, values_of(arguments[1], nested), max_size=2)
    if annotation is m.Block:
        return st.builds(m.Block, u32)
    if issubclass(annotation, YamlMapping):
        return nested(annotation)
    return {bool: booleans, str: texts}[annotation]


@cache
def bare_mappings(kind):
    """With the keys that it must have and no others."""
    fields = {name: field for name, field in kind.model_fields.items() if field.is_required()}
    return st.builds(
        kind, **{name: values_of(each.rebuild_annotation(), None) for name, each in fields.items()}
    )


@cache
def key_values(kind, nested):
    fields = {name: kind.model_fields[name] for name in keys_of(kind)}
    values = {name: values_of(field.rebuild_annotation(), nested) for name, field in fields.items()}
    return st.fixed_dictionaries(
        {name: each if fields[name].is_required() else maybe(each) for name, each in values.items()}
    )


@st.composite
def mappings(draw, kind, nested=bare_mappings):
    """Every key is taken from the model, so that a new one is covered at once."""
    mapping = kind(**draw(key_values(kind, nested)))
    mapping.unknown = draw(
        st.dictionaries(texts.map("x-{}".format), maybe(unknown_values), max_size=1)
    )
    if kind is m.Function and mapping.body is not None:
        mapping.body_end_comments = draw(tuples(comment_lines(";"), most=2))
    return mapping


def commented(kind):
    """A mapping with a comment on one of its lines. In braces, only a list's entry has a line."""

    @st.composite
    def add_comment(draw, mapping):
        present = [
            key.name for name, key in keys_of(kind).items() if getattr(mapping, name) is not None
        ]
        places = (
            present if not kind.flow else [] if kind in (m.Argument, m.ForwardedArgument) else ["-"]
        )
        if places and (comment := draw(comments("#"))):
            mapping.comments = {draw(st.sampled_from(places)): comment}
        return mapping

    return mappings(kind).flatmap(add_comment)


@st.composite
def functions(draw):
    function = draw(mappings(m.Function, mappings) | bare_mappings(m.Function))
    function.body = draw(st.lists(blocks(instructions), max_size=2))
    return function


@st.composite
def modules(draw, members):
    ir_lines = st.lists(one_line | one_line.map("  {}".format), max_size=3)
    ir = ir_lines.map(lambda lines: "".join(f"{line}\n" for line in ["; IR", *lines]))
    return m.Module(
        comments=draw(st.lists(comment_lines("#"), max_size=2)),
        ir=draw(maybe(ir)),
        functions=draw(st.lists(members, min_size=1, max_size=2)),
        end_comments=draw(st.lists(comment_lines("#"), max_size=2)),
        layout=m.Layout(blank_before_end=draw(booleans)),
    )
