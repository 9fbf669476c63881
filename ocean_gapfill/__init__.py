"""Fill gaps in ocean buoy and mooring records."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Each public name and its module. They load on first use, so that `ocean-gapfill --help` imports no numerical library.
_HOMES = {
    "InputError": "core.errors",
    "Model": "model",
    "Settings": "cf.settings",
    "causal_graph": "causes",
    "cross_validate": "cross_validation",
    "delay_curve": "embedding",
    "embed": "embedding",
    "embedding_dimension": "embedding",
    "false_neighbours": "embedding",
    "fill_each": "batch",
    "fill_gaps": "fill",
    "find_gaps": "gaps",
    "fit": "fill",
    "information_flow": "causes",
    "interpolation_uncertainty": "uncertainty",
    "load_model": "model",
    "loss_surface": "embedding",
    "open_record": "files",
    "time_delay": "embedding",
    "trajectory_loss": "embedding",
    "upsample": "upsampling",
    "worth_filling": "cross_validation",
    "write_record": "files",
    "write_report": "report",
}
_SUBPACKAGES = ("methods", "plot")
__all__ = [*_HOMES, *_SUBPACKAGES]


def __getattr__(name: str) -> Any:
    if name in _SUBPACKAGES:
        return import_module(f"{__name__}.{name}")
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(__all__)
