"""How good a fill is on this record: hide known values, fill them, and compare."""

from ocean_gapfill.cross_validation.scores import cross_validate
from ocean_gapfill.cross_validation.verdict import describe_duration, missing_time, worth_filling

__all__ = ["cross_validate", "describe_duration", "missing_time", "worth_filling"]
