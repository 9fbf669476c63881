"""Readings that carry no flag but cannot be trusted.

`screening` runs the tests, and `filling` applies their findings to a fill. `regression` and `residuals` work out what
the rest of the record leaves unexplained in each series, and `other_series` what the others saw. The tests are in
`stuck`, `spikes`, `noise`, `offsets` (with `levels`) and `detached`.
"""
