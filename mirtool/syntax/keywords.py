"""The words of the body's grammar, shared by the parser and the printer."""

REGISTER_FLAGS = {
    "internal": "internal",
    "dead": "dead",
    "killed": "killed",
    "undef": "undef",
    "early-clobber": "early_clobber",
    "renamable": "renamable",
    "debug-use": "debug_use",
}
"""The fields of `Register` by keyword, in llc's order, except `def` and `implicit`."""

OPERAND_PREFIXES = frozenset({"%bb", "%ir", "%ir-block", "%subreg"})
"""Legal register names that, followed by `.sub0`, would be read as another kind of operand."""

LOCATION_FIELDS = {
    "line": "line",
    "column": "column",
    "scope": "scope",
    "inlinedAt": "inlined_at",
    "isImplicitCode": "implicit_code",
    "atomGroup": "atom_group",
    "atomRank": "atom_rank",
    "irlayers": "ir_layers",
}
"""The fields of `DILocation` by their keyword, in llc's order."""

CFI_ARGUMENTS = {
    "same_value": "r",
    "offset": "ro",
    "rel_offset": "ro",
    "def_cfa_register": "r",
    "def_cfa_offset": "o",
    "adjust_cfa_offset": "o",
    "def_cfa": "ro",
    "llvm_def_aspace_cfa": "rou",
    "remember_state": "",
    "restore": "r",
    "restore_state": "",
    "undefined": "r",
    "register": "rr",
    "window_save": "",
    "negate_ra_sign_state": "",
    "negate_ra_sign_state_with_pc": "",
    "escape": "b+b",
    "set_ra_state": "us",
    "llvm_register_pair": "rruru",
    "llvm_vector_registers": "rruu+ruu",
    "llvm_vector_offset": "ruruo",
    "llvm_vector_register_mask": "rruru",
}
"""What each CFI directive takes: `r`egister, `o`ffset, `u`nsigned, `b`yte, or `s`ymbol or offset.
The letters after a `+` may come any number of times."""

FLOAT_BITS = {"half": 16, "bfloat": 16, "float": 32, "double": 64, "x86_fp80": 80}
FLOAT_BITS |= {"fp128": 128, "ppc_fp128": 128}
INTEGER_PREDICATES = ("eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle")
FLOAT_PREDICATES = (
    *("false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord"),
    *("uno", "ueq", "ugt", "uge", "ult", "ule", "une", "true"),
)
ASM_FLAGS = {
    "sideeffect": 1,
    "alignstack": 2,
    "attdialect": 0,
    "inteldialect": 4,
    "mayload": 8,
    "maystore": 16,
    "isconvergent": 32,
    "unwind": 64,
}
"""The flags of inline assembly, each with its bit in the immediate that can replace the words."""
ASM_ROLES = ("reguse", "regdef", "regdef-ec", "clobber", "imm", "mem")
