"""Which oracles a campaign asks, and how many of its cases are computations."""

from dataclasses import replace
from typing import NamedTuple

from mirtool.diagnostics import MirtoolError
from mirtool.fuzz.cases import CorpusCases, GeneratedCases
from mirtool.fuzz.faults import OF_PASSES, Oracle
from mirtool.fuzz.oracles import suits
from mirtool.fuzz.stages import Stage
from mirtool.semantics import has_solver, require_solver
from mirtool.syntax import loads

_LEGALIZER_SIZE = 8
"""The legalizer gives up at the first opcode that it lacks, so it gets short functions."""


class CampaignPlan(NamedTuple):
    """What a campaign asks, and of which cases."""

    oracles: frozenset[Oracle]
    cases: GeneratedCases | CorpusCases
    note: str = ""
    """Why `meaning` is not among the oracles, though there are passes."""


def plan_campaign(
    asked: frozenset[Oracle] | None, passes: tuple[str, ...], cases: GeneratedCases | CorpusCases
) -> CampaignPlan:
    """Plan a campaign. By default, one with passes leaves out the slow oracles about printing.

    With `meaning`, half of the cases are computations; all of them if only the passes are judged.
    """
    if not passes:
        return CampaignPlan(asked or frozenset(Oracle) - OF_PASSES, cases)
    if "legalizer" in passes and isinstance(cases, GeneratedCases):
        cases = replace(cases, size=_LEGALIZER_SIZE)
    oracles = (asked or OF_PASSES | {Oracle.VERDICT}) | {Oracle.PASSES}
    if Oracle.MEANING not in oracles:
        return CampaignPlan(oracles, cases)
    if asked:
        require_solver()
    observed = replace(cases, computations=100 if oracles == OF_PASSES else 50)
    obstacle = _obstacle(passes, observed)
    if obstacle and asked:
        raise MirtoolError(f"the oracle 'meaning' cannot be used: {obstacle}")
    if obstacle:
        return CampaignPlan(
            oracles - {Oracle.MEANING}, cases, f"results are not compared: {obstacle}"
        )
    return CampaignPlan(oracles, observed)


def _obstacle(passes: tuple[str, ...], cases: GeneratedCases | CorpusCases) -> str:
    if not has_solver():
        return "that needs \"pip install 'mirtool[prove]'\""
    if isinstance(cases, CorpusCases):
        return ""
    generator = cases.generator
    if Stage.GENERIC not in generator.stages:
        return "only functions at the stage 'generic' compute something"
    if not generator.instruction_set.idioms.results:
        return f"{generator.subtarget.target.name}'s calling convention is unknown; give --corpus"
    if not suits(passes, loads(cases.case(0).text).functions[0], generator.instruction_set.tables):
        return "the passes do not start from generic MIR; begin with the legalizer or a combiner"
    return ""
