"""The versions that the dialect table gives for each feature are what llc says of its sample."""

import pytest

from mirtool.dialect.table import FEATURES


@pytest.mark.parametrize("version", range(18, 24))
def test_llc_agrees_with_the_table(version, llc_of):
    llc, wrong = llc_of(version), {}
    for name, feature in FEATURES.items():
        answer = llc.reprint(feature.file, *feature.flags.split())
        has = feature.refusal in answer.stderr if feature.refusal else answer.ok
        if has != feature.is_in(version):
            wrong[name] = answer.stderr[:300]
    assert wrong == {}
