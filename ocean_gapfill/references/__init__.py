"""Series from outside a record that help to fill it: reanalyses, satellite grids and other stations."""
