"""The signature of each generic opcode of any LLVM. The tables say which ones a version has."""

from mirtool import model
from mirtool.generic import constraints as c
from mirtool.generic.signature import Access, OtherSlot, Signature
from mirtool.generic.slots import (
    ADDRESS,
    ANY,
    BIT,
    BOOL,
    BYTE,
    ELEMENT,
    FIRST_LANE,
    FIXED,
    FLOAT,
    FLOAT_CONSTANT,
    FLOAT_PREDICATE,
    INT,
    INT64,
    INTEGER_CONSTANT,
    INTEGER_PREDICATE,
    JUMP_TABLE,
    LANE,
    LENGTH,
    MASK,
    NO_POINTER,
    OFFSET,
    ONE_INT,
    ONE_PTR,
    OTHER_SPACE,
    POINTER,
    POINTERS,
    PTR,
    SCALABLE,
    SCALAR,
    SCALARS,
    STACK_ADDRESS,
    TAIL,
    VECTOR,
    WIDTH,
    number,
    only_with,
)
from mirtool.target import Intrinsic

INTRINSIC_OPCODES = {
    (False, False): "G_INTRINSIC",
    (False, True): "G_INTRINSIC_W_SIDE_EFFECTS",
    (True, False): "G_INTRINSIC_CONVERGENT",
    (True, True): "G_INTRINSIC_CONVERGENT_W_SIDE_EFFECTS",
}
"""The opcodes, keyed by whether the intrinsic is convergent and whether it touches memory."""


def _family(prefix: str, names: str) -> str:
    return " ".join(prefix + name for name in names.split())


_INTS, _FLOATS = INT.must(SCALARS), FLOAT.must(SCALARS)
_ONE_FLOAT, _ONE_BOOL = FLOAT.should(SCALAR), BOOL.should(SCALAR)
_VECTOR, _ONE = ANY.must(VECTOR), ANY.should(ELEMENT)
_ROUNDED = NO_POINTER, only_with("G_LROUND takes only scalars", SCALAR)
_SHUFFLED = ANY.must(FIXED, only_with("G_SHUFFLE_VECTOR takes only vectors", VECTOR)).should(VECTOR)
_INDEXED = "the operands of G_EXTRACT_VECTOR_ELT are checked"
_INDEXED_VECTOR = ANY.must(only_with(_INDEXED, VECTOR)).should(VECTOR)
_INDEXED_ELEMENT = _ONE.must(only_with(_INDEXED, ELEMENT))

_INTEGERS = {
    "ADD SUB MUL SDIV UDIV SREM UREM AND OR XOR UMULH SMULH CLMUL ABDS ABDU "
    "UAVGFLOOR UAVGCEIL SAVGFLOOR SAVGCEIL UADDSAT SADDSAT USUBSAT SSUBSAT "
    "USHLSAT SSHLSAT": Signature(INT, INT, INT),
    "SMIN SMAX UMIN UMAX": Signature(
        INT.must(only_with("G_SMIN takes no pointers", SCALARS)), INT, INT
    ),
    "SHL LSHR ASHR ROTR ROTL": Signature(INT, INT, INT, c.vector_amount),
    "FSHL FSHR SDIVREM UDIVREM": Signature(INT, INT, INT, INT),
    "ABS BITREVERSE CTTZ CTLZ CTLS CTPOP CTTZ_ZERO_UNDEF CTLZ_ZERO_UNDEF "
    "CTTZ_ZERO_POISON CTLZ_ZERO_POISON": Signature(INT, INT),
    "BSWAP": Signature(INT, INT, c.pairs_of_bytes),
    "UADDO USUBO SADDO SSUBO UMULO SMULO": Signature(INT, BOOL, INT, INT),
    "UADDE USUBE SADDE SSUBE": Signature(INT, BOOL, INT, INT, BOOL),
    "SMULFIX UMULFIX SMULFIXSAT UMULFIXSAT SDIVFIX UDIVFIX SDIVFIXSAT UDIVFIXSAT": Signature(
        INT, INT, INT, number(0, 1, 4)
    ),
    "SBFX UBFX": Signature(INT.must(ELEMENT), INT, ONE_INT, ONE_INT),
    "ICMP": Signature(BOOL, INTEGER_PREDICATE, INT, INT, c.same_lanes(2)),
    "SCMP UCMP": Signature(_INTS, _INTS, INT, c.same_lanes(1), c.holds_an_ordering),
    "SELECT": Signature(ANY, BOOL, ANY, ANY, c.condition_lanes),
    "CONSTANT": Signature(INT.must(ELEMENT), INTEGER_CONSTANT, c.constant_fits),
    "VSCALE": Signature(ONE_INT, INTEGER_CONSTANT, c.nonzero_factor),
    "IMPLICIT_DEF PHI": Signature(ANY),
    "FREEZE CONSTANT_FOLD_BARRIER": Signature(ANY, ANY),
    "ASSERT_SEXT ASSERT_ZEXT SEXT_INREG": Signature(INT, INT, WIDTH, c.width_within_source),
}

_FLOATING = {
    "FNEG FABS FCANONICALIZE FSQRT FCEIL FFLOOR FRINT FNEARBYINT FEXP FEXP2 FEXP10 FLOG FLOG2 "
    "FLOG10 FCOS FSIN FTAN FACOS FASIN FATAN FCOSH FSINH FTANH INTRINSIC_TRUNC INTRINSIC_ROUND "
    "INTRINSIC_ROUNDEVEN STRICT_FSQRT": Signature(FLOAT, FLOAT),
    "FADD FSUB FMUL FDIV FREM FPOW FATAN2 FCOPYSIGN FMINNUM FMAXNUM FMINNUM_IEEE FMAXNUM_IEEE "
    "FMINIMUM FMAXIMUM FMINIMUMNUM FMAXIMUMNUM FMODF FSINCOS "
    + _family("STRICT_", "FADD FSUB FMUL FDIV FREM"): Signature(FLOAT, FLOAT, FLOAT),
    "FMA FMAD STRICT_FMA": Signature(FLOAT, FLOAT, FLOAT, FLOAT),
    "FPOWI": Signature(FLOAT, FLOAT, ONE_INT),
    "FLDEXP STRICT_FLDEXP": Signature(FLOAT, FLOAT, INT),
    "FFREXP": Signature(FLOAT, INT, FLOAT),
    "FCMP": Signature(BOOL, FLOAT_PREDICATE, FLOAT, FLOAT, c.same_lanes(2)),
    "STRICT_FCMP STRICT_FCMPS": Signature(BOOL, FLOAT_PREDICATE, FLOAT, FLOAT),
    "IS_FPCLASS": Signature(
        BOOL.must(SCALARS),
        _FLOATS,
        number(3, 96, 504, what="a mask of classes from 0 to 1023", values=range(1024)),
        c.same_lanes(1),
    ),
    "FCONSTANT": Signature(FLOAT.must(ELEMENT), FLOAT_CONSTANT, c.constant_fits),
    "GET_FPENV SET_FPENV GET_FPMODE SET_FPMODE GET_ROUNDING SET_ROUNDING": Signature(ONE_INT),
    "RESET_FPENV RESET_FPMODE": Signature(),
}

_CONVERSIONS = {
    "SEXT ZEXT ANYEXT": Signature(_INTS, _INTS, c.same_lanes(1), c.widens),
    "TRUNC TRUNC_SSAT_S TRUNC_SSAT_U TRUNC_USAT_U": Signature(
        _INTS, _INTS, c.same_lanes(1), c.narrows
    ),
    "FPEXT": Signature(_FLOATS, _FLOATS, c.same_lanes(1), c.widens),
    "FPTRUNC": Signature(_FLOATS, _FLOATS, c.same_lanes(1), c.narrows),
    "INTRINSIC_FPTRUNC_ROUND": Signature(FLOAT, FLOAT, number(0, 1, 2, 3), c.narrows.meant()),
    "FPTOSI FPTOUI FPTOSI_SAT FPTOUI_SAT INTRINSIC_LRINT INTRINSIC_LLRINT": Signature(INT, FLOAT),
    "SITOFP UITOFP": Signature(FLOAT, INT),
    "LROUND LLROUND": Signature(INT.must(*_ROUNDED), FLOAT.must(*_ROUNDED), c.same_lanes(1)),
    "INTTOPTR": Signature(PTR.must(POINTERS), _INTS, c.same_lanes(1)),
    "PTRTOINT": Signature(_INTS, PTR.must(POINTERS), c.same_lanes(1)),
    "ADDRSPACE_CAST": Signature(
        OTHER_SPACE.must(POINTERS), PTR.must(POINTERS), c.same_lanes(1), c.changes_type
    ),
    "BITCAST": Signature(
        ANY.should(SCALARS), ANY.should(SCALARS), c.changes_type, c.keeps_bits, lanewise=False
    ),
}

_PARTS = {
    "EXTRACT": Signature(ONE_INT.must(FIXED), ONE_INT.must(FIXED), BIT, c.bit_field(0, 2)),
    "INSERT": Signature(ONE_INT.must(FIXED), INT, ONE_INT.must(FIXED), BIT, c.bit_field(2, 3)),
    "MERGE_VALUES": Signature(
        INT.must(ELEMENT), INT.must(ELEMENT), c.parts_add_up(0, 1, "bits"), repeated=1
    ),
    "UNMERGE_VALUES": Signature(
        INT, INT, c.splits_between_lanes, c.parts_add_up(-1, 0, "bits"), repeated=0, lanewise=False
    ),
    "BUILD_VECTOR": Signature(
        *(_VECTOR.must(FIXED), ANY.must(ELEMENT)),
        *(c.same_elements(0, 1), c.parts_add_up(0, 1, "lanes")),
        repeated=1,
    ),
    "BUILD_VECTOR_TRUNC": Signature(
        *(INT.must(VECTOR), INT.must(ELEMENT), c.narrows, c.parts_add_up(0, 1, "lanes").meant()),
        repeated=1,
    ),
    "CONCAT_VECTORS": Signature(
        *(_VECTOR, _VECTOR, c.same_elements(0, 1).meant()),
        *(c.several_parts, c.parts_add_up(0, 1, "lanes")),
        repeated=1,
    ),
    "EXTRACT_SUBVECTOR": Signature(
        _VECTOR, _VECTOR, FIRST_LANE, c.same_elements(1, 0), c.subvector(1, 0, 2)
    ),
    "INSERT_SUBVECTOR": Signature(
        _VECTOR, ANY, _VECTOR, FIRST_LANE, c.same_elements(0, 2), c.subvector(0, 2, 3)
    ),
    "EXTRACT_VECTOR_ELT": Signature(
        _INDEXED_ELEMENT, _INDEXED_VECTOR, LANE, c.lane_index(2), c.same_elements(1, 0).meant()
    ),
    "INSERT_VECTOR_ELT": Signature(
        _INDEXED_VECTOR, ANY, _INDEXED_ELEMENT, LANE, c.lane_index(3), c.same_elements(0, 2).meant()
    ),
    "SHUFFLE_VECTOR": Signature(
        _SHUFFLED, _SHUFFLED, ANY, MASK, c.same_elements(0, 1), c.mask_fits
    ),
    "SPLAT_VECTOR": Signature(
        ANY.must(SCALABLE),
        ANY.must(ELEMENT, only_with("G_SPLAT_VECTOR takes no pointer", SCALAR)),
        *(c.source_fills_a_lane, c.same_elements(0, 1).meant()),
    ),
    "STEP_VECTOR": Signature(
        INT.must(SCALABLE, SCALARS), INTEGER_CONSTANT, c.positive_step, c.constant_fits
    ),
    "VECTOR_COMPRESS": Signature(
        ANY.should(VECTOR), ANY, BOOL.should(VECTOR), ANY, c.same_lanes(2).meant()
    ),
    _family("VECREDUCE_", "ADD MUL AND OR XOR SMAX SMIN UMAX UMIN"): Signature(
        INT.must(SCALAR), INT.should(VECTOR), c.same_elements(1, 0).meant()
    ),
    _family("VECREDUCE_F", "ADD MUL MAX MIN MAXIMUM MINIMUM MAXIMUMNUM MINIMUMNUM"): Signature(
        FLOAT.must(SCALAR), FLOAT.should(VECTOR), c.same_elements(1, 0).meant()
    ),
    "VECREDUCE_SEQ_FADD VECREDUCE_SEQ_FMUL": Signature(
        *(FLOAT.must(SCALAR), FLOAT.must(SCALAR), FLOAT.must(VECTOR)),
        *(c.same_elements(2, 0).meant(), c.same_elements(2, 1).meant()),
    ),
}

_ADDRESSES = {
    "PTR_ADD": Signature(PTR.must(POINTERS), PTR, OFFSET.must(SCALARS), c.offset_fits_pointer),
    "PTRMASK": Signature(PTR.must(POINTERS), PTR, OFFSET.must(SCALARS), c.same_lanes(2)),
    "ASSERT_ALIGN": Signature(ONE_PTR, PTR, number(1, 8, 16), c.positive_alignment),
    "FRAME_INDEX": Signature(STACK_ADDRESS, OtherSlot(model.StackRef)),
    "GLOBAL_VALUE": Signature(ONE_PTR, OtherSlot(model.GlobalRef)),
    "BLOCK_ADDR": Signature(ONE_PTR, OtherSlot(model.BlockAddress)),
    "JUMP_TABLE": Signature(ADDRESS, JUMP_TABLE),
    "CONSTANT_POOL": Signature(
        ADDRESS, OtherSlot(model.ConstantRef, "a constant, such as '%const.0'")
    ),
    "PTRAUTH_GLOBAL_VALUE": Signature(ONE_PTR, ADDRESS, number(0, 2), INT64, number(0, 1)),
    "DYN_STACKALLOC": Signature(
        STACK_ADDRESS.must(POINTER), LENGTH.must(SCALAR), number(1, 16, what="an alignment")
    ),
    "STACKSAVE STACKRESTORE VASTART": Signature(STACK_ADDRESS),
    "VAARG": Signature(_ONE, ONE_PTR, number(4, 8)),
}

_MEMORY = {
    "LOAD": Signature(ANY, ADDRESS, memory=Access.LOAD),
    "SEXTLOAD ZEXTLOAD": Signature(INT, ADDRESS, memory=Access.EXTENDING_LOAD),
    "FPEXTLOAD": Signature(FLOAT, ADDRESS, memory=Access.EXTENDING_LOAD),
    "STORE": Signature(ANY, ADDRESS, memory=Access.STORE),
    "FPTRUNCSTORE": Signature(FLOAT, ADDRESS, memory=Access.TRUNCATING_STORE),
    "INDEXED_LOAD INDEXED_SEXTLOAD INDEXED_ZEXTLOAD": Signature(
        INT, ONE_PTR, PTR, LENGTH, number(0, 1), memory=Access.INDEXED_LOAD
    ),
    "INDEXED_STORE": Signature(
        ONE_PTR, ANY, PTR, LENGTH, number(0, 1), memory=Access.INDEXED_STORE
    ),
    "ATOMIC_CMPXCHG": Signature(ONE_INT, ONE_PTR, INT, INT, memory=Access.UPDATE),
    "ATOMIC_CMPXCHG_WITH_SUCCESS": Signature(
        ONE_INT, _ONE_BOOL, ONE_PTR, INT, INT, memory=Access.UPDATE
    ),
    _family(
        "ATOMICRMW_",
        "XCHG ADD SUB AND NAND OR XOR MAX MIN UMAX UMIN UINC_WRAP UDEC_WRAP USUB_COND USUB_SAT",
    ): Signature(ONE_INT, ONE_PTR, INT, memory=Access.UPDATE),
    _family("ATOMICRMW_F", "ADD SUB MAX MIN MAXIMUM MINIMUM MAXIMUMNUM MINIMUMNUM"): Signature(
        _ONE_FLOAT, ONE_PTR, FLOAT, memory=Access.UPDATE
    ),
    "MEMCPY MEMMOVE": Signature(ADDRESS, ADDRESS, LENGTH, TAIL, memory=Access.COPY),
    "MEMCPY_INLINE": Signature(ADDRESS, ADDRESS, LENGTH, memory=Access.COPY),
    "MEMSET": Signature(ADDRESS, BYTE, LENGTH, TAIL, memory=Access.FILL),
    "MEMSET_INLINE": Signature(ADDRESS, BYTE, LENGTH, memory=Access.FILL),
    "BZERO": Signature(ADDRESS, LENGTH, TAIL, memory=Access.FILL),
    "FENCE": Signature(number(4, 5, 6, 7), number(0, 1)),
    "PREFETCH": Signature(
        ADDRESS,
        number(what="0 to read or 1 to write", values=range(2)),
        number(what="a locality from 0 to 3", values=range(4)),
        number(what="0 for the instruction cache or 1 for the data cache", values=range(2)),
    ),
}

_CONTROL = {
    "BR": Signature(OtherSlot(model.BlockRef), c.names_a_block),
    "BRCOND": Signature(_ONE_BOOL, OtherSlot(model.BlockRef), c.names_a_block),
    "BRINDIRECT": Signature(ONE_PTR),
    "BRJT": Signature(ADDRESS, JUMP_TABLE, LENGTH.must(NO_POINTER)),
    "TRAP DEBUGTRAP INVOKE_REGION_START": Signature(),
    "UBSANTRAP": Signature(number(what="a kind of trap from -128 to 127", values=range(-128, 128))),
    "READCYCLECOUNTER READSTEADYCOUNTER": Signature(INT64),
    "READ_REGISTER": Signature(ONE_INT, OtherSlot(model.MetadataRef)),
    "WRITE_REGISTER": Signature(OtherSlot(model.MetadataRef), ONE_INT),
    " ".join(name[2:] for name in INTRINSIC_OPCODES.values()): Signature(
        OtherSlot(model.Intrinsic)
    ),
}

SIGNATURES: dict[str, Signature] = {
    f"G_{name}": signature
    for rows in (_INTEGERS, _FLOATING, _CONVERSIONS, _PARTS, _ADDRESSES, _MEMORY, _CONTROL)
    for names, signature in rows.items()
    for name in names.split()
}


def intrinsic_opcode(intrinsic: Intrinsic) -> str:
    """The opcode that calls an intrinsic."""
    has_effects = intrinsic.reads_memory or intrinsic.writes_memory
    return INTRINSIC_OPCODES[intrinsic.is_convergent, has_effects]
