"""The instructions of LLVM IR, from every version."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


TERMINATORS = _words(
    "ret br switch indirectbr invoke callbr resume catchswitch catchret cleanupret unreachable"
)
CALLS = _words("call invoke callbr")
WITHOUT_RESULT = (TERMINATORS - CALLS - {"catchswitch"}) | {"store", "fence"}
NEVER_POINTERS = _words(
    "add sub mul udiv sdiv urem srem shl lshr ashr and or xor fneg fadd fsub fmul fdiv frem "
    "icmp fcmp trunc zext sext fptrunc fpext fptoui fptosi uitofp sitofp ptrtoint ptrtoaddr "
    "insertelement shufflevector insertvalue cmpxchg catchswitch catchpad cleanuppad"
)
"""The instructions whose result is never a pointer."""
POINTER_CASTS = _words("bitcast inttoptr addrspacecast")
TYPE_FIRST = CALLS | _words("load phi freeze landingpad")
"""The instructions whose first type is that of their result."""
TYPE_SECOND = _words("select atomicrmw va_arg getelementptr")
"""The instructions whose result has the type that follows their first comma."""
OPCODES = frozenset().union(
    *(TERMINATORS, WITHOUT_RESULT, NEVER_POINTERS, POINTER_CASTS, TYPE_FIRST, TYPE_SECOND),
    _words("alloca extractelement extractvalue"),
)
CALL_MARKERS = _words("tail musttail notail")
CONSTANT_FLAGS = _words(
    "inbounds inrange nusw nuw nsw exact eq ne ugt uge ult ule sgt sge slt sle "
    "oeq ogt oge olt ole one ord ueq une uno true false"
)
"""The words that can stand between the opcode of a constant expression and its parenthesis."""
CLAUSES = _words("to unwind catch filter cleanup")
"""The words that start a further clause of an instruction, which often has a line of its own."""
