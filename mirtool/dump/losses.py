"""What a dump does not hold, or holds in a form that MIR cannot take."""

from enum import StrEnum


class Loss(StrEnum):
    """Each value is the note that the user gets."""

    STATE = (
        "a dump does not hold the IR, attributes and calling convention of a function, its "
        "machineFunctionInfo, most of its frameInfo, or which registers it has saved; the IR here "
        "is a stub, in which all pointers may alias"
    )
    PIECE = "this is a piece of a function; what it uses and does not define is made up"
    HEADER = "some lines before the first block are not understood, and left out"
    FRAME_POINTER = "the code needs a frame pointer, so the stub asks for one"
    DEBUG_INFO = (
        "debug locations and DBG_ instructions are left out, since a dump lacks their metadata"
    )
    METADATA = "metadata, such as !tbaa and !range, is left out or empty"
    POINTERS = "some memory operands have lost a pointer that MIR cannot name"
    TARGET_FLAGS = "target flags that the dump does not name are left out"
    CFI = "CFI directives that the dump does not spell out are left out"
    JUMP_TABLES = "a dump does not give the kind of its jump tables; block-address is assumed"
    CONSTANT_TYPES = (
        "a dump does not give the types of its constants; they are told from their sizes"
    )
    CONSTANTS = "constants that MIR cannot spell, or the dump does not show, are replaced by zero"
    SIMILAR_MASKS = (
        "several register masks fit what the dump shows of one, and the first is taken; "
        "llc -print-regmask-num-regs=-1 prints masks in full"
    )
    SHORT_MASK = (
        "a register mask is none of the target's, and has only the registers that the dump shows; "
        "llc -print-regmask-num-regs=-1 prints masks in full"
    )
    ASM_CLASSES = "register classes of inline assembly are left out, since the target is not known"
