"""The command. Its modules import the numerical code inside each verb, so that `--help` is instant."""

import logging

import click

from ocean_gapfill import __version__
from ocean_gapfill.cli.causes import causes
from ocean_gapfill.cli.check import check
from ocean_gapfill.cli.demo import demo
from ocean_gapfill.cli.describing import describe
from ocean_gapfill.cli.filling import fill, fit, upsample
from ocean_gapfill.cli.inspecting import gaps, validate


@click.group(
    commands=[demo, describe, fill, fit, gaps, check, causes, validate, upsample],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110, "show_default": True},
)
@click.version_option(__version__, prog_name="ocean-gapfill")
@click.pass_context
def main(context: click.Context) -> None:
    """Fill gaps in ocean buoy and mooring records, with error bars and a flag on every estimate.

    Start with `ocean-gapfill demo`, then `ocean-gapfill fill FILE -o filled.nc`.
    """
    if context.invoked_subcommand in ("describe", "fill", "upsample"):  # these end by naming the flags not applied
        warner = logging.getLogger("ocean_gapfill.flags")
        warner.setLevel(logging.ERROR)
        context.call_on_close(lambda: warner.setLevel(logging.NOTSET))
