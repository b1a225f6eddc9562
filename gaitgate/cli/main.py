"""The `gaitgate` command: gathers the subcommands and reports expected errors in one line."""

import os
from importlib import import_module
from typing import Any

import click

from gaitgate.errors import GaitgateError

# Each of these has a COMMANDS list.
COMMAND_MODULES = [
    "gaitgate.cli.service",
    "gaitgate.cli.enrol",
    "gaitgate.simulator.commands",
    "gaitgate.cli.residents",
    "gaitgate.cli.logins",
    "gaitgate.cli.web",
    "gaitgate.cli.data",
    "gaitgate.cli.calibrate",
    "gaitgate.cli.recordings",
    "gaitgate.cli.train",
    "gaitgate.cli.camera",
]


class ErrorReportingGroup(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly when the reader has gone, as in `| head`
        except (GaitgateError, OSError) as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=ErrorReportingGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="gaitgate")
def main() -> None:
    """A hands-free gate that checks who is carrying the phone, by their walk."""
    # Read as numpy loads. On matrices this small, further threads only spin: four times the CPU.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


for module in COMMAND_MODULES:
    for command in import_module(module).COMMANDS:
        main.add_command(command)
