"""The abstract machine that runs a generic function, on numbers or on terms."""
