"""Series from outside a record that help to fill it: reanalyses, satellite grids and other stations."""

from ocean_gapfill.references.informing import References
from ocean_gapfill.references.opening import Given, open_references

__all__ = ["Given", "References", "open_references"]
