"""What single back ends check or reserve in some versions and not in others."""

from mirtool.dialect.feature import Feature

TARGET_CHECKS: dict[str, Feature] = {}
