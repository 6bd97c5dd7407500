"""The value domain: terms over bit vectors, which are computed on samples or given to a solver.

Nothing here knows about MIR.
"""
