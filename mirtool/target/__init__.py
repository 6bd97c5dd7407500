"""Target tables: what LLVM knows about each back end, without LLVM."""
