"""What the dialect table and the stored answers say of each release is what its llc says."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from mirtool.backends import all_features
from mirtool.dialect import NEWEST, dialect_of
from mirtool.dialect.answers import RELEASES, release_answers
from mirtool.dialect.feature import MAIN
from mirtool.dialect.keys import key_paths, prefixes
from mirtool.llvm.ask_dialect import has_feature
from mirtool.target import bundled_versions

FEATURES = all_features()


def disagreements(llc, features, triple):
    dialect = dialect_of(llc.version)
    with ThreadPoolExecutor(2) as pool:
        answers = pool.map(lambda name: has_feature(llc, FEATURES[name], triple), features)
        said = dict(zip(features, answers, strict=True))
    return [name for name in features if said[name] != dialect.has(name)]


@pytest.mark.parametrize("version", RELEASES)
def test_llc_agrees_wherever_a_feature_comes_or_goes(version, llc_of):
    def changes(name):
        return len({dialect_of(each).has(name) for each in range(version - 1, version + 2)}) > 1

    assert disagreements(llc_of(version), list(filter(changes, FEATURES)), "aarch64") == []


def test_samples_that_name_no_target_work_on_another(llc_of):
    neutral = [name for name, feature in FEATURES.items() if "-mtriple" not in feature.flags]
    assert disagreements(llc_of(NEWEST), neutral, "x86_64") == []


@pytest.mark.parametrize("version", RELEASES)
def test_the_table_agrees_with_the_stored_answers(version):
    answers = release_answers(version)["features"]
    known = {name: has for name, has in answers.items() if FEATURES[name].since != MAIN}
    assert known == {name: FEATURES[name].is_in(version) for name in known}


@pytest.mark.parametrize("version", RELEASES)
def test_each_release_was_asked_about_each_key_of_the_model(version):
    answers = release_answers(version)
    asked = set(answers["keys"]).union(*answers["target_keys"].values())
    assert asked == {path for model in prefixes() for path in key_paths(model).values()}


def test_the_releases_are_those_with_tables():
    assert bundled_versions() == RELEASES
