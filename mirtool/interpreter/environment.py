"""The environment of a running function, which supplies its inputs and decides its branches."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from mirtool.interpreter.domain.evaluator import Evaluator, Sample
from mirtool.interpreter.domain.primitives import Op
from mirtool.interpreter.domain.terms import Term, constant, make, variable


class Environment(ABC):
    """The machine computes with whatever terms its environment gives it."""

    def __init__(self, fuel: int) -> None:
        self.fuel = fuel
        """The number of instructions after which a run is cut short."""

    @abstractmethod
    def input(self, name: str, width: int) -> Term:
        """The value of an input."""

    @abstractmethod
    def apply(self, name: str, args: Sequence[Term], width: int) -> Term:
        """The value of an unknown function, such as the initial contents of memory."""

    @abstractmethod
    def decide(self, condition: Term, times: int) -> bool | None:
        """Whether to take a branch whose condition is no constant. None cuts the run short.

        The run has come to this branch with such a condition `times` before.
        """

    def may_alias(self, a: Term | None, b: Term | None) -> bool:
        """Whether offsets from two bases can be one address. None is the base of constants."""
        return True

    def changes_memory(self, event: str) -> bool:
        """Whether that call, or other event, leaves new contents in memory."""
        return True


class SymbolicEnvironment(Environment):
    """An environment whose inputs are variables. A run ends at a branch that depends on them."""

    def input(self, name: str, width: int) -> Term:
        return variable(Op.INPUT, name, width)

    def apply(self, name: str, args: Sequence[Term], width: int) -> Term:
        return make(Op.APPLY, width, tuple(args), name) if args else self.input(name, width)

    def decide(self, condition: Term, times: int) -> bool | None:
        return None


class ConcreteEnvironment(SymbolicEnvironment):
    """An environment whose inputs are the numbers of one sample."""

    def __init__(self, sample: Sample, fuel: int, storing_events: set[str] | None = None) -> None:
        super().__init__(fuel)
        self.sample = sample
        self.evaluator = Evaluator([sample])
        self._storing_events = storing_events
        """The events that change memory; None stands for all."""

    def input(self, name: str, width: int) -> Term:
        return constant(self.sample.input(name, width), width)

    def apply(self, name: str, args: Sequence[Term], width: int) -> Term:
        values = [arg.value for arg in args if arg.value is not None]
        if args and len(values) == len(args):
            return constant(self.sample.apply(name, values, width), width)
        return super().apply(name, args, width)

    def decide(self, condition: Term, times: int) -> bool | None:
        return bool(self.evaluator.bits(condition).value)

    def changes_memory(self, event: str) -> bool:
        return self._storing_events is None or event in self._storing_events
