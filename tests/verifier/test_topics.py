"""Sparing a function the rules about what it lacks changes no result."""

from mirtool import Function
from mirtool.checking import Checker
from mirtool.rulekit.rule import FunctionRule, Has
from mirtool.verifier.plan import Plan
from mirtool.verifier.rules import all_rules


def test_each_topic_exists():
    rules = [rule for rule in all_rules() if isinstance(rule, FunctionRule)]
    named = {topic for rule in rules for topic in rule.about if isinstance(topic, str)}
    assert {topic for topic in named if topic.islower()} <= {
        *vars(Has).values(),
        *Function.model_fields,
    }


def test_running_every_rule_finds_nothing_more(corpus, monkeypatch):
    folders = ("valid", "invalid", "field-reports")
    texts = [path.read_text() for folder in folders for path in (corpus / folder).rglob("*.mir")]
    spared = [Checker().check_text(text)[1] for text in texts]
    monkeypatch.setattr(Plan, "function_rules", lambda plan, _: plan._function_rules)
    assert [Checker().check_text(text)[1] for text in texts] == spared
