"""Evaluating generic MIR, and proving that a change kept its meaning.

Both run the function on `mirtool.interpreter`.
"""

from mirtool.interpreter.opcodes import OPCODES
from mirtool.semantics.evaluation import Effect, Evaluation, evaluate
from mirtool.semantics.modules import is_generic, prove
from mirtool.semantics.proof.effort import Effort, has_solver, require_solver
from mirtool.semantics.proof.prover import prove_function
from mirtool.semantics.proof.results import Counterexample, FirstDifference, Proof, Verdict

__all__ = [
    "OPCODES",
    "Counterexample",
    "Effect",
    "Effort",
    "Evaluation",
    "FirstDifference",
    "Proof",
    "Verdict",
    "evaluate",
    "has_solver",
    "is_generic",
    "prove",
    "prove_function",
    "require_solver",
]
