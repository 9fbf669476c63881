"""Matplotlib's figures, as images to embed. They are drawn without pyplot, so a user's own figures are left alone."""

import base64
import io
import warnings
from collections.abc import Callable
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure

SIZE = (4.8, 5.4)  # inches; so small that its text can still be read when it shrinks to a phone's width


def picture(draw: Callable[..., Any], subject: Any) -> str:
    """As the address of an image, in which no text from the file can act."""
    image = io.BytesIO()
    # The text stays text, for the browser has fonts for more scripts than Matplotlib.
    # Without a salt, the image's ids would be random, and no two reports alike.
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "report", "font.size": 12}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(SIZE, layout="constrained")
        draw(subject, ax=figure.add_subplot())
        figure.savefig(image, format="svg", bbox_inches="tight", metadata={"Date": None, "Creator": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(image.getvalue()).decode()}"
