"""Phones, and the broker logins of everything else."""

from typing import TYPE_CHECKING

import click

from gaitgate.cli.admin import Desk, at_desk, json_text, print_table
from gaitgate.cli.options import json_option
from gaitgate.cli.residents import list_ as list_residents

if TYPE_CHECKING:
    from gaitgate.edges.admin.phones import Credentials


@click.group()
def phone() -> None:
    """Add phones, and deal with lost or stolen ones."""


phone.add_command(list_residents, "list")


@phone.command()
@click.argument("resident")
@click.argument("name")
@click.option("--beacon", "beacons", multiple=True, help="Such as ibeacon:UUID:MAJOR:MINOR.")
@click.option("--stock-app", is_flag=True, help="Its app cannot sign frames, so give it no key.")
@json_option
@at_desk
def add(
    desk: Desk, resident: str, name: str, beacons: tuple[str, ...], stock_app: bool, as_json: bool
) -> None:
    """Add a resident's phone, and show its credentials once."""
    from gaitgate.edges.admin.phones import add_phone

    added = add_phone(desk.store, desk.actor, resident, name, beacons, signs=not stock_app)
    _hand_out(desk, added, as_json)
    if not stock_app:
        advice = f"for Sensor Logger, run `gaitgate phone renew {name} --stock-app`"
        click.echo(f"Unsigned frames from this phone are refused; {advice}.", err=True)
    if not beacons:
        click.echo(f"No gate hears it until `gaitgate phone beacons {name} BEACON`.", err=True)


@phone.command()
@click.argument("name")
@click.option("--signs/--stock-app", default=None, help="By default, as before.")
@json_option
@at_desk
def renew(desk: Desk, name: str, signs: bool | None, as_json: bool) -> None:
    """Replace a phone's password and key."""
    from gaitgate.edges.admin.phones import renew_credentials

    _hand_out(desk, renew_credentials(desk.store, desk.actor, name, signs=signs), as_json)


def _hand_out(desk: Desk, credentials: Credentials, as_json: bool) -> None:
    from gaitgate.edges.mqtt.topics import motion

    shown = {
        "username": credentials.phone,
        "password": credentials.password,
        "key": credentials.key.hex() if credentials.key else None,
        "topic": motion(credentials.phone),
    }
    _show_once(desk, shown, as_json)


def _show_once(desk: Desk, shown: dict[str, str | None], as_json: bool) -> None:
    if as_json:
        click.echo(json_text(shown))
    else:
        click.echo("\n".join(f"{label + ':':<10}{text}" for label, text in shown.items() if text))
        click.echo("This is shown only once.", err=True)
    desk.sync_logins()


@phone.command()
@click.argument("name")
@click.argument("beacons", nargs=-1, required=True)
@at_desk
def beacons(desk: Desk, name: str, beacons: tuple[str, ...]) -> None:
    """Replace a phone's beacons."""
    from gaitgate.edges.admin.phones import set_beacons

    set_beacons(desk.store, desk.actor, name, beacons)
    click.echo(f"Replaced the beacons of {name}.")


@phone.command(context_settings={"ignore_unknown_options": True})  # so that -6 is a number
@click.argument("name")
@click.argument("decibels", type=float)
@at_desk
def offset(desk: Desk, name: str, decibels: float) -> None:
    """Correct the RSSI of a quiet (+) or loud (-) phone."""
    from gaitgate.edges.admin.phones import set_rssi_offset

    set_rssi_offset(desk.store, desk.actor, name, decibels)
    click.echo(f"Sightings of {name} now count {decibels:+g} dB.")


def _add_action(verb: str, summary: str, result: str, operation: str, *arguments: bool) -> None:
    @phone.command(verb, help=summary)
    @click.argument("name")
    @at_desk
    def command(desk: Desk, name: str) -> None:
        from gaitgate.edges.admin import phones

        getattr(phones, operation)(desk.store, desk.actor, name, *arguments)
        click.echo(f"The phone {name} {result}.")
        desk.sync_logins()


_add_action(
    "revoke", "End a phone's access and its login.", "is revoked", "set_phone_revoked", True
)
_add_action("restore", "Undo a revocation.", "is no longer revoked", "set_phone_revoked", False)
_add_action(
    "stolen",
    "Open nothing for it, and alert when it is heard.",
    "opens nothing now, and raises an alert whenever it is heard",
    "set_stolen",
    True,
)
_add_action(
    "found",
    "Undo a report of theft. Then renew the phone, and invite it again.",
    "no longer counts as stolen",
    "set_stolen",
    False,
)
_add_action(
    "clear",
    "End a suspension after failed approaches.",
    "has no failed approaches against it",
    "clear_failures",
)
_add_action("remove", "Remove a phone, freeing its name and beacons.", "is removed", "remove_phone")


@click.group()
def login() -> None:
    """Broker logins for receivers, locks and viewers."""


@login.command()
@click.argument("name")
@json_option
@at_desk
def issue(desk: Desk, name: str, as_json: bool) -> None:
    """Make or replace a login, and show its password once.

    NAME is receiver.RECEIVER, lock.GATE, viewer.ANY, worker.N, gaitgate.daemon or gaitgate.tools.
    A login that the configuration names has its password saved to its password_file instead.
    """
    from gaitgate.edges.admin.logins import issue_login
    from gaitgate.edges.files import write_private
    from gaitgate.edges.mosquitto import grant_of
    from gaitgate.edges.store.disk import hand_over

    broker = desk.config.broker
    files = {own.username: own.password_file for own in (broker.daemon, broker.tools) if own}
    with desk.store.db.writing():
        password = issue_login(desk.store, desk.actor, name)
        if grant_of(desk.config, name) is None:
            raise click.ClickException(f"{name}: the configuration has no such MQTT device")
        if name in files:
            write_private(files[name], password + "\n")
            hand_over(files[name])
    if name in files:
        click.echo(f"Saved the password in {files[name]}. Restart whatever uses it.", err=as_json)
        desk.sync_logins()
    else:
        _show_once(desk, {"username": name, "password": password}, as_json)


@login.command("list")
@json_option
@at_desk
def list_(desk: Desk, as_json: bool) -> None:
    """List the logins that are not phones'."""
    names = list(desk.store.logins()[0])
    if as_json:
        click.echo(json_text(names))
    else:
        print_table(["LOGIN"], ([name] for name in names))


@login.command()
@click.argument("name")
@at_desk
def remove(desk: Desk, name: str) -> None:
    """Remove a login."""
    from gaitgate.edges.admin.logins import remove_login

    remove_login(desk.store, desk.actor, name)
    click.echo(f"Removed {name}.")
    desk.sync_logins()


@login.command()
@at_desk
def sync(desk: Desk) -> None:
    """Rewrite Mosquitto's files after the configuration changes."""
    if desk.config.mosquitto_folder is None:
        raise click.ClickException("set `mosquitto_folder` in the configuration first")
    desk.sync_logins()
    click.echo(f"{desk.config.mosquitto_folder} is up to date.")


COMMANDS = [phone, login]
