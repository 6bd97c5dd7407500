"""The back ends hold their own features."""

from mirtool.dialect.feature import Feature

TARGET_CHECKS: dict[str, Feature] = {}
