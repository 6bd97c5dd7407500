"""One target's description, from the probe's tables and its answers about many subtargets."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import TypeVar

from mirtool.backends import backend_for
from mirtool.backends.amdgpu.operand_names import name_operands
from mirtool.llvm.probe.branches import probe_branches
from mirtool.llvm.probe.decode import ProbedTarget
from mirtool.llvm.probe.immediates import probe_immediates
from mirtool.llvm.probe.learner import Learner
from mirtool.llvm.probe.program import Probe, Question
from mirtool.llvm.probe.survey import SubtargetSurvey
from mirtool.target import Triple
from mirtool.target.archive import Json
from mirtool.target.choice import Choice
from mirtool.target.description import TargetDescription
from mirtool.target.features import asked_features, feature_facts, split_features
from mirtool.target.folder import Setting

T = TypeVar("T")

NAMED_BY_LIBRARY = "AMDGPU"
"""The one target whose operand names are taken from LLVM's libraries."""


def describe_target(
    probe: Probe,
    name: str,
    default_triple: str,
    architectures: Mapping[str, str],
    common: Json,
) -> TargetDescription:
    """Ask the probe for a target's tables. `common` is the answer to `probe common`."""
    arches, implied_cpus = set(architectures.values()), common["implied_cpus"]
    tables = probe.ask("target", default_triple)
    operand_names = []
    if name == NAMED_BY_LIBRARY:
        names = [opcode["name"] for opcode in tables["opcodes"]]
        operand_names = name_operands(names, probe.amdgpu_operand_numbers(len(names)))
    target = ProbedTarget(tables, operand_names)
    surveyed = {text: arch for text, arch in architectures.items() if text not in implied_cpus}
    answers = SubtargetSurvey(probe, surveyed, target.features, target.cpus).run()
    learnt = _Dependencies(target, architectures, answers, probe.lists)
    default_features = learnt.default_features()
    opcodes = learnt.choice("opcodes", target.opcodes)
    immediates: Choice[dict[int, list[range]]] = Choice([{}])
    if backend_for(name).checks_immediates_by_type:
        immediates = probe_immediates(probe, arches, opcodes.values[0])
    return TargetDescription(
        name=name,
        default_triple=default_triple,
        architectures=architectures,
        marches={march: arch for march, arch in common["marches"].items() if arch in arches},
        implied_cpus={text: implied_cpus[text] for text in architectures if text in implied_cpus},
        opcodes=opcodes,
        registers=target.registers(),
        classes=learnt.choice("classes", target.classes),
        subreg_indices=learnt.choice("subreg_indices", target.subreg_indices),
        banks=learnt.choice("banks", target.banks),
        register_masks=target.register_masks(),
        branches=probe_branches(probe, default_triple, arches),
        flags=target.flags,
        features=list(target.features.values()),
        cpus=list(target.cpus.values()),
        default_features=default_features,
        adjusted_features=learnt.adjusted_features(default_features),
        settings=learnt.settings(),
        function_kinds=learnt.kinds,
        reserved=learnt.reserved(),
        dwarf_numbers=learnt.choice("dwarf_numbers", list),
        immediates=immediates,
    )


class _Dependencies:
    """Works out, from a survey's answers, what each part of a subtarget depends on."""

    def __init__(
        self,
        target: ProbedTarget,
        architectures: Mapping[str, str],
        answers: Mapping[Question, Json],
        lists: Mapping[str, list[int]],
    ) -> None:
        self._target = target
        self._lists = lists
        self._answers = answers
        self._triples = {
            question: triple.facts
            for question in self._answers
            if (triple := Triple.parse(question.triple, architectures))
        }
        self._facts = [
            self._triples[question]
            | feature_facts(question.cpu, answer["features"], split_features(question.features))
            for question, answer in self._answers.items()
        ]
        self._learner = Learner(self._facts)
        self._first = next(iter(self._answers.values()))
        self.kinds: list[str] = list(self._first["reserved"])

    def choice(self, name: str, convert: Callable[[list[int]], T]) -> Choice[T]:
        """Learn which of a long list's variants each subtarget has."""
        keys = self._learner.learn(answer["lists"][name] for answer in self._answers.values())
        return Choice([convert(self._lists[key]) for key in keys.values], keys.tests)

    def settings(self) -> dict[str, Choice[Setting]]:
        settings: dict[str, Choice[Setting]] = {
            name: self._learner.learn(answer["values"][name] for answer in self._answers.values())
            for name in self._first["values"]
        }
        settings["callee_saved"] = self.choice("callee_saved", self._target.register_names)
        settings["stack_ids"] = self.choice("stack_ids", self._target.stack_ids)
        return settings

    def reserved(self) -> list[tuple[tuple[str, ...], Choice[bool]]]:
        """Registers that were always reserved together form a group, with one choice."""
        learner = Learner(
            facts | {f"function={kind}"} for facts in self._facts for kind in self.kinds
        )
        keys = [
            answer["reserved"][kind] for answer in self._answers.values() for kind in self.kinds
        ]
        holders = defaultdict(set)
        for key in set(keys):
            for register in self._lists[key]:
                holders[register].add(key)
        groups = defaultdict(list)
        for register in sorted(holders):
            groups[frozenset(holders[register])].append(register)
        return [
            (self._target.register_names(group), learner.learn(key in held for key in keys))
            for held, group in groups.items()
        ]

    def default_features(self) -> Choice[tuple[str, ...]]:
        bare = [q for q in self._answers if q.cpu in ("", "generic") and not q.features]
        learner = Learner(self._triples[q] | feature_facts(q.cpu, ()) for q in bare)
        return learner.learn(tuple(self._answers[question]["features"]) for question in bare)

    def adjusted_features(self, default: Choice[tuple[str, ...]]) -> dict[str, Choice[bool]]:
        """The features that were not always what the CPU and the feature string asked for."""
        table, cpus = self._target.features, self._target.cpus
        samples, found = [], []
        adjusted: set[str] = set()
        for question, answer in self._answers.items():
            triple, cpu = self._triples[question], question.cpu
            entries = split_features(question.features)
            start = default.pick(triple | feature_facts(cpu, ()))
            asked = asked_features(cpus.get(cpu), start, entries, table)
            samples.append(triple | feature_facts(cpu, asked, entries))
            found.append(set(answer["features"]))
            adjusted |= asked ^ found[-1]
        learner = Learner(samples)
        return {name: learner.learn(name in on for on in found) for name in sorted(adjusted)}
