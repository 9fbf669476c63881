"""Fit and fill without the readings that the screen sets aside."""

import numpy as np

from ocean_gapfill.core.panel import Fill, Panel
from ocean_gapfill.ensemble.ensemble import Ensemble
from ocean_gapfill.screen.outliers import find_outliers


def screened(given: Panel) -> Panel:
    """The panel without its outliers."""
    return given.hiding(find_outliers(given))


def fill_screened(ensemble: Ensemble, given: Panel, level: float = 0.95, n_samples: int = 0, seed: int = 0) -> Fill:
    """Estimates for the gaps of a panel. Its outliers inform none of them, and get none."""
    outliers = find_outliers(given)
    fill = ensemble.predict(given.hiding(outliers)).fill(level, n_samples, seed)
    for part in (fill.value, fill.standard_error, fill.lower, fill.upper):
        part[outliers] = np.nan
    if fill.samples is not None:
        np.copyto(fill.samples, given.values, where=outliers)
    return fill._replace(climatology=fill.climatology & ~outliers, outlier=outliers)
