"""What generic MIR means: an interpreter, and proofs that a change kept the meaning.

`domain` holds terms and the solver, `machine` the state of a running function, `opcodes` the
meaning of each opcode, and `proof` the comparison of two functions.
"""

from mirtool.semantics.evaluation import Effect, Evaluation, evaluate
from mirtool.semantics.modules import is_generic, prove
from mirtool.semantics.opcodes import OPCODES
from mirtool.semantics.proof.effort import Effort, has_solver, require_solver
from mirtool.semantics.proof.prover import prove_function
from mirtool.semantics.proof.results import Counterexample, Difference, Proof, Verdict

__all__ = [
    "OPCODES",
    "Counterexample",
    "Difference",
    "Effect",
    "Effort",
    "Evaluation",
    "Proof",
    "Verdict",
    "evaluate",
    "has_solver",
    "is_generic",
    "prove",
    "prove_function",
    "require_solver",
]
