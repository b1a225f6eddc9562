"""What the admin's commands share: an open store, and ways to print."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TextIO, cast

import click

from gaitgate.cli.options import config_option

if TYPE_CHECKING:
    from gaitgate.edges.config import Config
    from gaitgate.edges.store.store import Store

NUMBER = click.IntRange(1, 2**63 - 1)  # of a row

output_option = click.option(
    "--output",
    "-o",
    type=click.Path(dir_okay=False, path_type=Path),
    help="A new file, private to you. By default, standard output.",
)


class Desk(NamedTuple):
    config: Config
    store: Store
    actor: str

    def sync_logins(self) -> None:
        from gaitgate.edges.mosquitto import sync_logins

        try:
            if advice := sync_logins(self.config, self.store):
                click.echo(advice, err=True)
        except OSError as error:
            raise click.ClickException(
                f"that is saved, but Mosquitto's files are out of date: {error}. "
                "Put that right, then run `gaitgate login sync`."
            ) from error

    def when(self, wall: float | None) -> str:
        from gaitgate.edges.admin.times import local_time

        if wall is None:
            return "never"
        return f"{local_time(wall, self.config.timezone):%Y-%m-%d %H:%M:%S}"


def actor() -> str:
    """Who the log says ran this command."""
    import pwd

    try:
        user = pwd.getpwuid(os.getuid()).pw_name
    except KeyError:
        user = str(os.getuid())
    via_sudo = os.environ.get("SUDO_USER")
    return f"cli:{user} for {via_sudo}" if via_sudo else f"cli:{user}"


def at_desk(command: Callable[..., None]) -> Callable[..., None]:
    """Adds --config, and passes the command a Desk first."""

    @config_option
    @wraps(command)
    def opened(config_file: Path, **options: Any) -> None:
        from gaitgate.edges.config import load_config
        from gaitgate.edges.store.store import Store

        config = load_config(config_file)
        with Store(config.store) as store:
            command(Desk(config, store, actor()), **options)

    return opened


@contextmanager
def writing_to(output: Path | None) -> Iterator[TextIO]:
    from gaitgate.edges.store.disk import new_file

    if output is None:
        yield cast(TextIO, click.open_file("-", "w", encoding="utf-8"))
        return
    with new_file(output) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        yield file


def json_text(value: object) -> str:
    import msgspec

    return msgspec.json.format(msgspec.json.encode(value)).decode()


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = [[_printable(cell) for cell in row] for row in (headings, *rows)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    lines = ("  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in table)
    click.echo("\n".join(lines) if len(table) > 1 else "None.")


def _printable(cell: object) -> str:
    text = "-" if cell in (None, "") else str(cell)
    return text if text.isprintable() else repr(text)
