"""Every rule's examples do what its docstring says, to mirtool and to llc."""

from pkgutil import iter_modules

import pytest

import mirtool
from mirtool import Severity, TargetOptions
from mirtool.dialect import NEWEST, parse_version
from mirtool.target import bundled_versions
from mirtool.verifier import rules
from mirtool.verifier.explanation import OTHER_CODES, explain_rule
from mirtool.verifier.rules import all_rules

RULES = all_rules()
# The examples that need an imported target are run by the tests of the TableGen import.
BUNDLED = [rule for rule in RULES if "-target=" not in explain_rule(rule).bad.options]
each_rule = pytest.mark.parametrize("rule", BUNDLED, ids=lambda rule: rule.code)


def options_of(example):
    given = dict(word.lstrip("-").split("=", 1) for word in example.options.split())
    return TargetOptions(
        **{"mtriple": "aarch64", **given, "llvm": parse_version(given.get("llvm", str(NEWEST)))}
    )


def diagnostics_of(example):
    return mirtool.verify(mirtool.loads(example.file()), options_of(example))


def test_every_module_of_rules_is_listed():
    assert sorted(rules.COMMON) == [each.name for each in iter_modules(rules.__path__)]


def test_codes_are_unique():
    codes = [*OTHER_CODES, *(rule.code for rule in RULES)]
    assert sorted(codes) == sorted(set(codes))


@each_rule
def test_the_bad_example_breaks_this_rule_alone(rule):
    found = diagnostics_of(explain_rule(rule).bad)
    relevant = [each for each in found if each.severity in (rule.severity, "error", "warning")]
    has_tables = options_of(explain_rule(rule).bad).llvm in bundled_versions()
    severity = rule.severity if has_tables or rule.severity == "note" else relevant[0].severity
    assert {(each.code, each.severity) for each in relevant} == {(rule.code, severity)}
    assert all(each.line for each in found)


@each_rule
def test_the_good_example_breaks_none(rule):
    found = diagnostics_of(explain_rule(rule).good)
    assert [each for each in found if each.code != "other-tables"] == []


@each_rule
def test_llc_agrees(rule, llc_of):
    explanation = explain_rule(rule)
    verdicts = [(explanation.bad, rule.severity is not Severity.ERROR), (explanation.good, True)]
    for example, is_valid in verdicts:
        options = options_of(example)
        if options.llvm in bundled_versions():
            given = {"mtriple": options.mtriple, "mcpu": options.mcpu, "mattr": options.mattr}
            flags = [f"-{name}={value}" for name, value in given.items() if value]
            flags.append("-emit-call-site-info")
            result = llc_of(options.llvm).with_flags(flags).reprint(example.file())
            assert result.ok == is_valid, f"{example.text}\n{result.stderr[:2000]}"
