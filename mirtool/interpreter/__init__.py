"""The abstract machine that runs generic MIR, on numbers or on a solver's terms.

`domain` holds the terms and `opcodes` the meaning of each generic opcode. A target's own opcodes
have theirs in `backends/NAME/meanings.py`. `mirtool.semantics` builds `eval` and `prove` on this.
"""
