"""The audit log, alerts, and backups."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from gaitgate.cli.admin import (
    NUMBER,
    Desk,
    actor,
    at_desk,
    json_text,
    output_option,
    print_table,
    writing_to,
)
from gaitgate.cli.options import EXISTING_FILE, config_option, json_option

if TYPE_CHECKING:
    from gaitgate.edges.admin.log import Entry, Query

limit_option = click.option("--limit", type=click.IntRange(1), default=50, show_default=True)


def filters(command: Callable[..., None]) -> Callable[..., None]:
    for name, meaning in (
        ("text", "Whole words, all of which must occur; or an alert's kind, such as intruder."),
        ("until", "A date and time, or the last day to include."),
        ("since", "A date, or a date and time."),
        ("kind", "Such as unlocked, kept_shut, alert or admin."),
        ("gate", "Only this gate."),
        ("resident", "Only this resident."),
    ):
        command = click.option(f"--{name}", default="", help=meaning)(command)
    return command


def _query(desk: Desk, typed: dict[str, str]) -> Query:
    from gaitgate.edges.admin.log import parse_query

    return parse_query(typed, desk.config.timezone)


def _kind(entry: Entry) -> str:
    return ":".join(filter(None, (entry.kind, entry.detail.get("alert"))))


@click.group()
def log() -> None:
    """Search, verify and export the audit log."""


@log.command()
@filters
@limit_option
@click.option("--before", type=NUMBER, metavar="ID", help="Go on from this entry.")
@json_option
@at_desk
def show(desk: Desk, limit: int, before: int | None, as_json: bool, **typed: str) -> None:
    """Show entries, newest first."""
    from gaitgate.edges.admin.log import search

    entries = search(desk.store, _query(desk, typed), limit, before)
    if as_json:
        click.echo(json_text(entries))
        return
    print_table(
        ("ID", "TIME", "KIND", "GATE", "RESIDENT", "PHONE", "BY", "TEXT"),
        (
            (e.id, desk.when(e.wall), _kind(e), e.gate, e.resident, e.phone, e.actor, e.text)
            for e in entries
        ),
    )
    if len(entries) == limit:
        click.echo(f"For older entries, add --before {entries[-1].id}", err=True)


@log.command()
@filters
@output_option
@at_desk
def export(desk: Desk, output: Path | None, **typed: str) -> None:
    """Write entries as CSV that is safe in a spreadsheet."""
    from gaitgate.edges.admin.log import export_csv

    with writing_to(output) as file:
        export_csv(desk.store, desk.actor, _query(desk, typed), desk.config.timezone, file)
        file.flush()


@log.command()
@at_desk
def verify(desk: Desk) -> None:
    """Check that no entry was changed or removed."""
    found = desk.store.audit.verify()
    if found.faults:
        raise click.ClickException("\n".join(["the log has been tampered with:", *found.faults]))
    click.echo(f"The log is intact: {found.entries} entries, up to number {found.last_id}.")


@log.command()
@at_desk
def prune(desk: Desk) -> None:
    """Apply retention now, as the daemon does by itself."""
    import time

    while not desk.store.prune(time.time()):
        time.sleep(0.1)  # the daemon's turn to write
    click.echo(f"Dropped what was older than {desk.config.store.audit_days} days.")


@click.group()
def alert() -> None:
    """List and acknowledge alerts."""


@alert.command("list")
@click.option("--all", "everything", is_flag=True, help="Acknowledged ones too.")
@limit_option
@json_option
@at_desk
def list_(desk: Desk, everything: bool, limit: int, as_json: bool) -> None:
    """List open alerts, newest first."""
    from gaitgate.edges.admin.log import list_alerts

    found = list_alerts(desk.store, only_open=not everything, limit=limit)
    if as_json:
        click.echo(json_text(found))
        return
    rows = []
    for item in found:
        e, ack = item.alert, item.acknowledgement
        note = ack and f"{ack.actor}: {ack.text}"
        rows.append(
            (e.id, desk.when(e.wall), e.detail.get("alert"), e.gate, e.resident, e.text, note)
        )
    print_table(("ID", "TIME", "KIND", "GATE", "RESIDENT", "MESSAGE", "ACKNOWLEDGED"), rows)


@alert.command()
@click.argument("number", metavar="ID", type=NUMBER)
@click.option("--note", default="", help="What it turned out to be.")
@at_desk
def ack(desk: Desk, number: int, note: str) -> None:
    """Acknowledge an alert."""
    from gaitgate.edges.admin.log import acknowledge

    acknowledge(desk.store, desk.actor, number, note)
    click.echo(f"Acknowledged alert {number}.")


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@at_desk
def backup(desk: Desk, file: Path) -> None:
    """Copy the database to a new file, while the daemon runs."""
    from gaitgate.edges.admin.backup import back_up

    back_up(desk.store, desk.actor, file)
    click.echo(
        f"Wrote {file}. It does not hold the key and cannot be restored without it: "
        f"keep a copy of {desk.config.store.key_file} somewhere else."
    )


@click.command()
@click.argument("file", type=EXISTING_FILE)
@click.option("--despite-tampering", is_flag=True, help="Accept a broken log, or damaged rows.")
@config_option
def restore(file: Path, despite_tampering: bool, config_file: Path) -> None:
    """Put a backup in place of the database. Stop the daemon first."""
    from gaitgate.edges.admin import backup
    from gaitgate.edges.config import load_config
    from gaitgate.edges.store.store import Store

    config = load_config(config_file)
    done = backup.restore(config.store, actor(), file, despite_tampering=despite_tampering)
    click.echo(f"Restored {file}.")
    click.echo("Permissions, passwords, keys and templates are as they were then: check them.")
    if done.kept:
        click.echo(f"The database it replaced is {done.kept}; delete that once all is well.")
    if done.unread:
        click.echo(
            f"Nothing was carried over from the database in place: {done.unread}.\n"
            "Before you start the daemon, repeat any revocation, erasure, report of theft, "
            "lockdown, or change of accounts and PINs made since the backup."
        )
    if done.returned:
        click.echo(
            "Not in the database that was replaced, so back but revoked: "
            f"{', '.join(done.returned)}. Erase any who were erased since the backup."
        )
    if done.returned_phones:
        click.echo(
            "Phones since removed or given new credentials, so back but revoked: "
            f"{', '.join(done.returned_phones)}."
        )
    with Store(config.store) as store:
        Desk(config, store, actor()).sync_logins()


COMMANDS = [log, alert, backup, restore]
