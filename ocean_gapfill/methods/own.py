"""A user's own method, held to the protocol, so that a mistake in it gets a message and never a wrong result."""

from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np

from ocean_gapfill.core.errors import InputError
from ocean_gapfill.core.panel import Floats, Mask, Panel
from ocean_gapfill.methods.bridge import Bridge, FittedBridge
from ocean_gapfill.methods.protocol import Estimate


@dataclass(frozen=True)
class OwnMethod:
    """Stands in for any object that has `fit(panel, rng)`."""

    name: str
    method: Any

    def fit(self, panel: Panel, rng: np.random.Generator) -> "FittedOwnMethod":
        fitted = self.method.fit(_private_copy(panel), rng)
        if not callable(getattr(fitted, "estimate", None)):
            raise InputError(f"{self.name}.fit returned {fitted!r}. Return an object that has estimate(panel).")
        if fitted is self.method:  # as in scikit-learn: the next fit would overwrite this one
            fitted = deepcopy(fitted)
        return FittedOwnMethod(self.name, fitted, None if hasattr(fitted, "draw") else Bridge().fit(panel))


@dataclass(frozen=True)
class FittedOwnMethod:
    name: str
    fitted: Any
    bridge: FittedBridge | None  # gives the draws their correlation in time, where the method makes none

    def estimate(self, panel: Panel) -> Estimate:
        estimate = self.fitted.estimate(_private_copy(panel))
        if not isinstance(estimate, tuple | list) or len(estimate) != 2:
            raise InputError(f"{self.name}.estimate returned a {type(estimate).__name__}. Return (mean, variance).")
        missing = np.isnan(panel.values)
        mean = self._checked("mean", estimate[0], panel.values.shape, missing)
        variance = self._checked("variance", estimate[1], panel.values.shape, missing)
        if (variance[missing] < 0).any():
            raise InputError(f"The variance from {self.name} is negative. Give the estimate's mean squared error.")
        return Estimate(np.where(missing, mean, panel.values), np.where(missing, variance, 0.0))

    def draw(self, panel: Panel, count: int, rng: np.random.Generator) -> Floats:
        if self.bridge:
            return self.bridge.draw_around(panel, self.estimate(panel), count, rng)
        missing = np.isnan(panel.values)
        draws = self.fitted.draw(_private_copy(panel), count, rng)
        return np.where(missing, self._checked("draw", draws, (count, *missing.shape), missing), panel.values)

    def _checked(self, part: str, values: Any, shape: tuple[int, ...], missing: Mask) -> Floats:
        values = np.asarray(values, float)
        if values.shape != shape:
            raise InputError(f"The {part} from {self.name} has the shape {values.shape}. Give {shape}.")
        if not np.isfinite(values[..., missing]).all():
            raise InputError(f"The {part} from {self.name} is not finite. Give a number for every missing value.")
        return values


def _private_copy(panel: Panel) -> Panel:
    """A method that fills its input in place would otherwise turn its estimates into observations."""
    return panel.with_values(panel.values.copy())
