"""The checks of llc's verifier that some versions make and others do not."""

from mirtool.dialect.feature import Feature

CHECKS: dict[str, Feature] = {}
