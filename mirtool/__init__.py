"""A toolkit for LLVM Machine IR."""
