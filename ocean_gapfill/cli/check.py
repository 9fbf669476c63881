"""The verb that lists a record's faults, and writes them for review."""

from pathlib import Path

import click

import ocean_gapfill as og
from ocean_gapfill.cli import options
from ocean_gapfill.cli.display import say, show
from ocean_gapfill.cli.running import Verb, check_outputs
from ocean_gapfill.cli.settings_file import read_settings


@click.command(cls=Verb)
@options.output("Write the findings as settings, .toml, to edit and pass to `fill --settings`.", required=False)
@click.option(
    "--model", "model_file", type=options.PATH, help="Judge by what a model saved by `fit` knows of the site."
)
@options.record
def check(
    files: tuple[Path, ...],
    output: Path | None,
    model_file: Path | None,
    settings_file: Path | None,
    day_first: bool | None,
    overwrite: bool,
) -> None:
    """List the faults of a record's sensors.

    It finds spikes, stuck stretches, steps, drift, noise and readings on deck. What several instruments see is kept.
    """
    from ocean_gapfill.faults import review_text
    from ocean_gapfill.files.atomic import whole_file

    check_outputs(overwrite, output=(output, (".toml",)))
    known = read_settings(settings_file, day_first)
    find_faults = og.load_model(model_file).find_faults if model_file else og.find_faults
    findings = find_faults(og.open_record(*files, settings=known.settings), known.settings)
    if len(findings):
        verdicts = findings["sure"].map({True: "sure", False: "doubted"})
        show(findings.assign(verdict=verdicts)[["variable", "start", "end", "kind", "verdict", "reason"]])
    else:
        say("No faults were found.")
    if output:
        text = review_text(findings, known.settings) + _method_tables(settings_file)
        with whole_file(output, overwrite) as partial:
            partial.write_text(text, "utf-8")
        say(f"Wrote {output}. Edit it, then pass it to fill with --settings.")


def _method_tables(settings_file: Path | None) -> str:
    """The methods' options in a settings file, since the review takes that file's place."""
    import tomlkit

    methods = tomlkit.parse(settings_file.read_text("utf-8-sig")).unwrap().get("methods") if settings_file else None
    return "\n" + tomlkit.dumps({"methods": methods}) if methods else ""
