"""Every public function and options class documents its parameters and its result, and has an example."""

import inspect
import re

import pytest

import ocean_gapfill as og

PUBLIC = {name: getattr(og, name) for name in og.__all__}
PUBLIC |= {f"plot.{name}": getattr(og.plot, name) for name in og.plot.__all__}
PUBLIC |= {f"Model.{name}": member for name, member in vars(og.Model).items() if name in ("fill", "save", "query")}
FUNCTIONS = {name: each for name, each in PUBLIC.items() if inspect.isfunction(each)}
OPTIONS = {each.__name__: each for each in (og.Settings, *og.methods.METHODS.values())}


@pytest.mark.parametrize("name", [*FUNCTIONS, *OPTIONS])
def test_the_docstring_is_complete(name):
    documented = (FUNCTIONS | OPTIONS)[name]
    text, signature = inspect.getdoc(documented), inspect.signature(documented)
    parameters = text.partition("Parameters\n----------\n")[2]
    headings = " ".join(line.partition(":")[0] for line in parameters.splitlines() if not line.startswith(" "))
    assert set(signature.parameters) - {"self"} - set(re.findall(r"\w+", headings)) == set()
    if name in FUNCTIONS and signature.return_annotation is not None:
        assert re.search(r"^(Returns|Yields)\n-+$", text, re.MULTILINE)
    assert ">>> " in text
