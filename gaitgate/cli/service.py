"""Setting up, checking and running the daemon."""

from pathlib import Path

import click

from gaitgate.cli.admin import actor
from gaitgate.cli.options import EXISTING_FILE, config_option
from gaitgate.errors import GaitgateError

FOLDER = click.Path(file_okay=False, path_type=Path)


@click.command()
@click.argument("folder", type=FOLDER, default=".")
@click.option("--state", type=FOLDER, help="Where the database goes.  [default: FOLDER/state]")
@click.option("--port", type=click.IntRange(1, 65535), default=1883, help="The broker's port.")
@click.option(
    "--receiver",
    type=click.Choice(["bluetooth", "mqtt"]),
    default="bluetooth",
    show_default=True,
    help="This machine's adapter, or a scanner that reports over MQTT.",
)
def init(folder: Path, state: Path | None, port: int, receiver: str) -> None:
    """Write a working set-up for one gate into FOLDER."""
    from gaitgate.edges.installation import install

    config_file = install(folder, state, port, receiver, actor())
    click.echo(f"Wrote {config_file}, with passwords and keys in {folder / 'secrets'}. Next:")
    click.echo(f"  mosquitto -c {folder / 'mosquitto' / 'mosquitto.conf'}")
    click.echo(f"  gaitgate check --config {config_file}")
    click.echo(f"  gaitgate account add admin --config {config_file}")
    click.echo(f"  gaitgate run --config {config_file}")


@click.command()
@config_option
def check(config_file: Path) -> None:
    """Test the configuration, model, store, broker and scanner."""
    import asyncio

    import structlog

    from gaitgate.daemon.checks import checks
    from gaitgate.edges.config import load_config

    structlog.configure(logger_factory=structlog.ReturnLoggerFactory())  # each is said once, below
    config = load_config(config_file)
    click.echo(f"ok      config: {config_file}")
    failed = 0
    for name, test in checks(config):
        try:
            click.echo(f"ok      {name}: {asyncio.run(test())}")
        except GaitgateError as error:
            click.echo(f"FAILED  {name}: {error}")
            failed += 1
    if failed:
        raise click.ClickException(f"{failed} of the checks failed")


@click.command()
@config_option
def run(config_file: Path) -> None:
    """Run the daemon."""
    import asyncio
    import gc
    import os
    import sys

    # structlog would load it, for 4 MB of coloured tracebacks that the daemon never prints.
    sys.modules.setdefault("rich", None)  # type: ignore[arg-type]
    gc.disable()  # until the service is ready: what is made before then is all kept
    from gaitgate.daemon import logs, service

    os.umask(0o077)
    logs.configure_logs()
    asyncio.run(service.run(config_file))


@click.command()
@click.option("--config", "config_file", type=EXISTING_FILE, required=True, help="Its own file.")
def worker(config_file: Path) -> None:
    """Score a share of the phones for a daemon that has `workers`."""
    import asyncio

    from gaitgate.daemon import logs
    from gaitgate.daemon.workers.worker import run
    from gaitgate.edges.config import WorkerConfig
    from gaitgate.edges.files import load_yaml

    logs.configure_logs()
    asyncio.run(run(load_yaml(config_file, WorkerConfig)))


COMMANDS = [init, check, run, worker]
