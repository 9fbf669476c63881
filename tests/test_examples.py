"""Every example in the manual runs: each page in order, in a folder that holds the simulated sample."""

import inspect
import re
import shlex
import shutil
from glob import glob
from pathlib import Path

import matplotlib
import pytest
from click.testing import CliRunner

import ocean_gapfill as og
from ocean_gapfill.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "data" / "README.md", *sorted(ROOT.glob("docs/*.md"))]
RELEASED_PAGES = sorted(ROOT.glob("tests/released/*/manual/*.md"))
BLOCK = re.compile(r"^```(python|sh|bash|toml|csv)\b *(\S*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"(?:^|&& )(?:\.venv/bin/)?ocean-gapfill (.*)", re.MULTILINE)


def run_commands(script):
    for line in COMMAND.findall(script.replace("\\\n", " ")):
        words = shlex.split(line, comments=True)
        arguments = [path for word in words for path in (sorted(glob(word)) if "*" in word else [word])]  # noqa: PTH207
        result = CliRunner().invoke(main, arguments, catch_exceptions=False)
        assert result.exit_code == 0, f"ocean-gapfill {line}\n{result.output}"


@pytest.mark.parametrize("page", [p for p in PAGES if BLOCK.search(p.read_text("utf-8"))], ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path, monkeypatch):
    run_page(page, tmp_path, monkeypatch)


@pytest.mark.parametrize("page", RELEASED_PAGES, ids=lambda page: f"{page.parents[1].name}-{page.stem}")
def test_the_examples_of_earlier_releases_run_unchanged(page, tmp_path, monkeypatch):
    run_page(page, tmp_path, monkeypatch)


def run_page(page, tmp_path, monkeypatch):
    """A `toml` or `csv` block that is followed by a file name is written to that file."""
    matplotlib.use("agg")
    shutil.copytree(ROOT / "data", tmp_path / "data")
    monkeypatch.chdir(tmp_path)
    namespace = {}
    for language, name, code in BLOCK.findall(page.read_text("utf-8")):
        if language == "python":
            exec(compile(code, str(page), "exec"), namespace)
        elif language in ("sh", "bash"):
            run_commands(code)
        elif name:
            Path(name).write_text(code, "utf-8")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#\s]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_headings(page):
    links = re.findall(r"\]\((?!https?:)([^)#\s]*)#([^)\s]+)\)", page.read_text("utf-8"))
    assert [anchor for name, anchor in links if anchor not in anchors_of(page.parent / (name or page.name))] == []


def test_the_reference_names_every_option_setting_and_public_name():
    reference = (ROOT / "docs" / "reference.md").read_text("utf-8")
    flags = {max(option.opts, key=len) for verb in main.commands.values() for option in verb.params}
    assert [flag for flag in flags if flag.startswith("--") and flag not in reference] == []
    names = [*og.__all__, *inspect.signature(og.Settings).parameters]
    assert [name for name in names if not re.search(rf"`(og\.)?{name}\b", reference)] == []
