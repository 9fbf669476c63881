"""The estimators. Each class holds a method's options, and can stand in for its name.

Any other object that follows `Method` can too: see docs/architecture.md.
"""

from collections.abc import Sequence
from typing import Any, cast

from ocean_gapfill.core.errors import InputError
from ocean_gapfill.core.panel import Panel as Panel
from ocean_gapfill.methods.baselines import PCHIP, Climatology, Linear, Nearest, Spline
from ocean_gapfill.methods.bridge import Bridge
from ocean_gapfill.methods.dynamic import Dynamic
from ocean_gapfill.methods.ifbn import IFBN
from ocean_gapfill.methods.kriging import Kriging
from ocean_gapfill.methods.lepot import Lepot
from ocean_gapfill.methods.own import OwnMethod
from ocean_gapfill.methods.phaspasto import PhaSpaSto
from ocean_gapfill.methods.protocol import Estimate as Estimate
from ocean_gapfill.methods.protocol import Method
from ocean_gapfill.methods.regression import Regression

Choice = str | Method | Sequence[str | Method]

BASELINES = (Linear, Nearest, Spline, PCHIP, Climatology, Lepot)
METHODS: dict[str, Any] = {
    kind.name: kind for kind in (Dynamic, Regression, IFBN, Bridge, PhaSpaSto, Kriging, *BASELINES)
}
# A fit keeps those that help the record at hand. The Brownian bridge, a straight line, errs least like the network.
AUTO = (Dynamic(), Regression(), Bridge(hurst=0.5), Kriging())


def resolve(choice: Choice) -> tuple[Method, ...]:
    """The methods meant by a name, several names with commas between, an options object, or a list of those."""
    if isinstance(choice, str):
        return tuple(method for name in choice.split(",") for method in _named(name.strip().lower()))
    if type(choice) in (*METHODS.values(), OwnMethod):
        return (cast(Method, choice),)
    if isinstance(choice, Method) and not isinstance(choice, type):
        return (_own(choice),)
    if isinstance(choice, Sequence) and choice:
        return tuple(method for item in choice for method in resolve(item))
    raise InputError(
        f"{choice!r} is not a method. Choose from {', '.join(METHODS)}, "
        "or give an object that has a name and fit(panel, rng)."
    )


def _own(method: Method) -> Method:
    """A result names its methods, so another's may not pass for one of ours, as a subclass would."""
    name = str(method.name)
    is_taken = name == "auto" or name in METHODS
    return OwnMethod(type(method).__name__ if is_taken else name, method)


def _named(name: str) -> tuple[Method, ...]:
    if name == "auto":
        return AUTO
    if name not in METHODS:
        raise InputError(f"There is no method {name!r}. Choose from auto, {', '.join(METHODS)}.")
    return (METHODS[name](),)
