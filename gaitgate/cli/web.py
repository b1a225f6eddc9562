"""The dashboard's accounts, residents' invitations, and HTTPS for both."""

import sys
from pathlib import Path
from typing import Literal

import click

from gaitgate.cli.admin import Desk, at_desk, json_text, print_table
from gaitgate.cli.options import EXISTING_FILE, config_option, json_option

choose_option = click.option(
    "--choose", is_flag=True, help="Ask for the password instead of making one up."
)


@click.group()
def account() -> None:
    """Accounts for the dashboard."""


def _password(choose: bool) -> str:
    from gaitgate.edges.admin.accounts import made_up_password

    if choose:
        return str(click.prompt("Password", hide_input=True, confirmation_prompt=True, err=True))
    return made_up_password()


def _tell(desk: Desk, name: str, password: str | None) -> None:
    click.echo(f"Sign in at {desk.config.web.site}/ as {name}.")
    if password:
        click.echo(f"password: {password}")
        click.echo("This is shown only once.", err=True)


@account.command()
@click.argument("name")
@click.option("--role", type=click.Choice(["admin", "viewer"]), default="admin", show_default=True)
@choose_option
@at_desk
def add(desk: Desk, name: str, role: Literal["admin", "viewer"], choose: bool) -> None:
    """Add an account. A viewer can watch, but not change or export."""
    from gaitgate.edges.admin.accounts import add_account

    add_account(desk.store, desk.actor, name, role, password := _password(choose))
    _tell(desk, name, None if choose else password)


@account.command()
@click.argument("name")
@choose_option
@at_desk
def password(desk: Desk, name: str, choose: bool) -> None:
    """Replace a password, and sign the account out everywhere."""
    from gaitgate.edges.admin.accounts import set_password

    set_password(desk.store, desk.actor, name, new := _password(choose))
    _tell(desk, name, None if choose else new)


@account.command("list")
@json_option
@at_desk
def list_(desk: Desk, as_json: bool) -> None:
    """List the accounts."""
    from gaitgate.edges.admin.accounts import list_accounts

    found = list_accounts(desk.store)
    if as_json:
        click.echo(json_text(found))
    else:
        print_table(("ACCOUNT", "ROLE"), ((account.name, account.role) for account in found))


@account.command()
@click.argument("name")
@at_desk
def remove(desk: Desk, name: str) -> None:
    """Remove an account."""
    from gaitgate.edges.admin.accounts import remove_account

    remove_account(desk.store, desk.actor, name)
    click.echo(f"Removed {name}.")


@click.command()
@click.argument("resident")
@click.option("--phone", default="", help="By default their first; a new name adds a phone.")
@json_option
@at_desk
def invite(desk: Desk, resident: str, phone: str, as_json: bool) -> None:
    """Make a one-time link with which a resident enrols."""
    import segno

    from gaitgate.edges.admin import invitations

    made = invitations.invite(desk.store, desk.actor, resident, phone)
    link = made.link(desk.config.web.site)
    if as_json:
        click.echo(json_text({"phone": made.phone, "expires": made.expires, "link": link}))
    else:
        if sys.stdout.isatty():
            segno.make(link).terminal(compact=True)
        click.echo(f"{link}\nFor {made.phone}. It works once, until {desk.when(made.expires)}.")
    if desk.config.web.url is None:
        click.echo("No phone can reach that address yet; see `gaitgate https --help`.", err=True)
    desk.sync_logins()


@click.command()
@click.argument("host")
@click.option("--port", type=click.IntRange(1, 65535), help="[default: 9743, or as before]")
@click.option("--certificate", type=EXISTING_FILE, help="One you have already, with its chain.")
@click.option("--key", type=EXISTING_FILE, help="That certificate's private key.")
@config_option
def https(
    host: str, port: int | None, certificate: Path | None, key: Path | None, config_file: Path
) -> None:
    """Serve the pages to phones over HTTPS, under the name HOST.

    Without --certificate it makes a private authority that can vouch only for HOST, which each
    phone installs once. Run it again to renew the certificate; the authority stays.
    """
    from gaitgate.edges.config import load_config
    from gaitgate.edges.config_editing import write_settings
    from gaitgate.edges.web import certificates
    from gaitgate.edges.web.https import tls_context
    from gaitgate.edges.web.settings import HttpsSettings

    if bool(certificate) != bool(key):
        raise click.UsageError("give both --certificate and --key, or neither")
    config, folder, host = load_config(config_file), config_file.resolve().parent, host.lower()
    files: dict[str, Path]
    if certificate and key:
        files = {"certificate": certificate.absolute(), "key_file": key.absolute()}
    else:
        files = certificates.issue(folder / "secrets", host)
    kept = config.web.https.model_dump(include={"host", "port"}) if config.web.https else {}
    listener = HttpsSettings.model_validate(kept | files | ({"port": port} if port else {}))
    tls_context(listener)
    url = f"https://{f'[{host}]' if ':' in host else host}:{listener.port}"
    section = listener.model_dump(mode="json", exclude_none=True)
    section |= {name: str(path).removeprefix(f"{folder}/") for name, path in files.items()}
    write_settings(config_file, ["web"], {"url": url, "https": section})
    click.echo(f"Restart the daemon, and it serves {url}/ on {listener.host}.")
    if listener.authority:
        click.echo(f"Each phone must first install and trust {url}/authority.crt, whose SHA-256 is")
        click.echo(certificates.fingerprint(listener.authority))


@click.command("open")
@click.argument("gate")
@click.option("--account", "name", default="admin", show_default=True, help="Who opens it.")
@config_option
def open_(gate: str, name: str, config_file: Path) -> None:
    """Open a gate by hand, through the running daemon."""
    import asyncio

    from gaitgate.edges.config import load_config
    from gaitgate.edges.web.client import open_gate

    settings = load_config(config_file).web
    secret = click.prompt(f"Password of {name}", hide_input=True, err=True)
    asyncio.run(open_gate(settings, name, secret, gate))
    click.echo(f"The unlock was sent to {gate}.")


COMMANDS = [account, invite, https, open_]
