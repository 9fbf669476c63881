"""Fill many records in one run: each on its own, or the sites of an array from each other."""

from ocean_gapfill.batch.array import fill_array
from ocean_gapfill.batch.each import fill_each
from ocean_gapfill.batch.tasks import Outcome, make_folder

__all__ = ["Outcome", "fill_array", "fill_each", "make_folder"]
