"""Which subtargets to ask the probe about, so that its answers show what depends on what."""

import random
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import product, starmap

from mirtool.diagnostics import MirtoolError
from mirtool.llvm.probe.program import Probe, Question
from mirtool.target import Cpu, Feature, Triple
from mirtool.target.archive import Json
from mirtool.target.features import apply_features, with_implied
from mirtool.target.triple import ENVIRONMENTS, SYSTEMS

_ARM_VERSIONS = (
    *("v4", "v4t", "v5", "v5t", "v5e", "v5te", "v5tej", "v6", "v6j", "v6k", "v6kz", "v6t2", "v6m"),
    *("v6sm", "v7", "v7a", "v7r", "v7m", "v7em", "v7s", "v7k", "v7ve", "v8", "v8a", "v8r", "v9"),
    *("v9a", "v8m.base", "v8m.main", "v8.1m.main"),
    *(f"v{major}.{minor}a" for major in (8, 9) for minor in range(1, 10)),
)
SPELLINGS = (
    *("i486", "i586", "i686", "amd64", "x86_64h"),
    *("arm64", "arm64e", "arm64eb", "arm64ec", "arm64_32"),
    *("ppc", "ppc32", "ppcle", "ppc32le", "ppc64", "ppc64le", "powerpcspe", "systemz", "sparc64"),
    *("mipseb", "mips64eb", "mipsn32", "mipsn32el", "mipsr6", "mipsr6el", "mips64r6", "mips64r6el"),
    *("mipsisa32r6", "mipsisa32r6el", "mipsisa64r6", "mipsisa64r6el", "bpf", "bpf_le", "bpf_be"),
    *("xscale", "xscaleeb", "amdgcn"),
    *(f"{arch}1.{minor}" for arch in ("spirv", "spirv32v", "spirv64v") for minor in range(7)),
    *map("".join, product(("arm", "thumb", "armeb", "thumbeb"), _ARM_VERSIONS)),
)
"""Ways to start a triple that LLVM reads but does not list."""

_ENDINGS = (
    *("--", "-none-elf", "-unknown-unknown-macho", "-unknown-windows-elf", "-unknown-windows-gnu"),
    *(f"-unknown-{system}" for system in SYSTEMS),
    *(f"-unknown-{os}-{env}" for os in ("linux", "none") for env in ENVIRONMENTS),
)
_COMMON_ENDINGS = (
    *("--", "-unknown-linux-gnu", "-none-eabi", "-unknown-linux-gnueabihf", "-pc-windows-msvc"),
    *("-apple-ios", "-apple-watchos", "-apple-macosx", "-unknown-unknown-macho"),
)
_GPU_TRIPLES = ("amdgcn-unknown-amdpal", "amdgcn-unknown-mesa3d")
_USUAL_ENTRIES = (
    *("+wavefrontsize32", "+wavefrontsize64", "+xnack", "-xnack", "+cumode"),
    *("+flat-for-global", "-flat-for-global", "+enable-flat-scratch", "+avx512f"),
)
"""Entries of feature strings that are common, and whose effect depends on the CPU."""
_MOST_OF_A_KIND = 1000
"""The size of the seeded sample of questions that combine a triple, a CPU or features."""


@dataclass(frozen=True)
class SubtargetSurvey:
    """A plan of questions about one target."""

    probe: Probe
    architectures: Mapping[str, str]
    features: Mapping[str, Feature]
    cpus: Mapping[str, Cpu]

    def run(self) -> dict[Question, Json]:
        """Ask about each triple, CPU and feature alone, then combine those that mattered."""
        answers = self.probe.subtargets(self._triples())
        if not answers:
            raise MirtoolError(f"the probe crashes on every triple of {min(self.architectures)}")
        triples = [question.triple for question in answers]
        unlike = list({repr(answers[q]): q.triple for q in reversed(answers)}.values())
        plain = self._one_triple_for_each_arch(triples)
        answers |= self.probe.subtargets(starmap(Question, product(plain, self.cpus)))

        toggles = {
            _toggle(base, answers[base], name): base
            for base in self._bases(plain, answers)
            for name in self.features
        }
        toggled = self.probe.subtargets(toggles)
        telling = {
            question.features[1:]
            for question, answer in toggled.items()
            if self._matters(question.features, answers[toggles[question]], answer)
        }
        # Most features matter only through one that they imply.
        causes = sorted(n for n in telling if with_implied([n], self.features) & telling == {n})

        rng = random.Random(0)
        # These systems make no difference to the default GPU, but do to others.
        gpu_triples = [text for text in triples if text in _GPU_TRIPLES]
        answers |= self.probe.subtargets(starmap(Question, product(gpu_triples, self.cpus)))
        pairs = self.probe.subtargets(_sample(rng, starmap(Question, product(unlike, self.cpus))))
        changed = (_toggle(*pair, name) for pair in pairs.items() for name in causes)
        entries = [entry for entry in _USUAL_ENTRIES if entry[1:] in self.features]
        usual = (replace(pair, features=entry) for pair in pairs for entry in entries)
        mixtures = self._mixtures(rng, [plain, unlike, triples], [sorted(telling), causes])
        combined = [*_sample(rng, changed), *_sample(rng, usual), *mixtures]
        return answers | toggled | pairs | self.probe.subtargets(combined)

    def _triples(self) -> Iterator[Question]:
        for spelling, arch in self.architectures.items():
            for ending in _ENDINGS if spelling == arch else _COMMON_ENDINGS:
                yield Question(spelling + ending)

    def _one_triple_for_each_arch(self, triples: list[str]) -> list[str]:
        first: dict[str, str] = {}
        for text in triples:
            triple = Triple.parse(text, self.architectures)
            if triple and not triple.subarch:
                first.setdefault(triple.arch, text)
        return list(first.values())

    def _bases(self, triples: list[str], answers: dict[Question, Json]) -> list[Question]:
        """The subtargets to toggle features on: the default, the richest and a middling CPU."""
        bases = []
        for triple in triples:
            named = [q for q in answers if q.triple == triple and q.cpu]
            named.sort(key=lambda question: len(answers[question]["features"]))
            bases += [Question(triple), *named[-1:]]
            if len(triples) <= 2:
                bases += named[len(named) // 3 :][:1]
        return bases

    def _matters(self, entry: str, before: Json, after: Json) -> bool:
        """Whether an entry of a feature string changed more than the features that it names."""
        expected = apply_features(before["features"], [entry], self.features)
        return {**before, "features": expected} != {**after, "features": set(after["features"])}

    def _mixtures(
        self, rng: random.Random, triples: list[list[str]], features: list[list[str]]
    ) -> Iterator[Question]:
        """Subtargets with up to three features changed, drawn from the given pools."""
        cpus = list(self.cpus) or [""]
        for _ in range(min(_MOST_OF_A_KIND // 2, 20 * (len(features[0]) + 2))):
            pool = rng.choice(features)
            names = rng.sample(pool, min(len(pool), rng.randrange(4)))
            yield Question(
                rng.choice(rng.choice(triples)),
                rng.choice(["", rng.choice(cpus), rng.choice(cpus)]),
                ",".join(rng.choice("++-") + name for name in names),
            )


def _toggle(base: Question, answer: Json, feature: str) -> Question:
    return replace(base, features=("-" if feature in answer["features"] else "+") + feature)


def _sample(rng: random.Random, questions: Iterable[Question]) -> list[Question]:
    pool = list(questions)
    return rng.sample(pool, min(len(pool), _MOST_OF_A_KIND))
