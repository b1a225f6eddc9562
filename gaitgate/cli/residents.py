"""Residents, their permissions and their templates."""

import math
import time
from pathlib import Path
from typing import TYPE_CHECKING

import click

from gaitgate.cli.admin import (
    NUMBER,
    Desk,
    at_desk,
    json_text,
    output_option,
    print_table,
    writing_to,
)
from gaitgate.cli.options import EXISTING_FILE, json_option

if TYPE_CHECKING:
    from gaitgate.edges.admin.residents import ResidentInfo
    from gaitgate.edges.admin.templates import TemplateInfo
    from gaitgate.recognition.scorers import Scorer


@click.group()
def resident() -> None:
    """Add, list, revoke, export and erase residents."""


@resident.command()
@click.argument("name")
@click.option("--full-name", default="", help="Any text; NAME itself is plain, like flat-12.")
@click.option("--gate", "gates", multiple=True, help="Permit this gate at all hours. Repeatable.")
@at_desk
def add(desk: Desk, name: str, full_name: str, gates: tuple[str, ...]) -> None:
    """Add a resident."""
    from gaitgate.edges.admin import permissions, residents

    with desk.store.db.writing():
        residents.add_resident(desk.store, desk.actor, name, full_name)
        for gate in gates:
            permissions.permit(desk.store, desk.actor, desk.config, name, gate)
    click.echo(f"Added {name}. Next: gaitgate phone add {name} PHONE --beacon BEACON")


@resident.command()
@click.argument("name")
@at_desk
def consent(desk: Desk, name: str) -> None:
    """Record a resident's consent to enrolment."""
    from gaitgate.edges.admin.residents import record_consent

    record_consent(desk.store, desk.actor, name)
    click.echo(f"Recorded that {name} agrees to templates of their walk being kept.")


@resident.command("list")
@json_option
@at_desk
def list_(desk: Desk, as_json: bool) -> None:
    """List residents, their phones, and what needs doing."""
    from gaitgate.edges.admin.residents import list_residents

    found, scorer = list_residents(desk.store), _scorer(desk)
    if as_json:
        click.echo(json_text([_as_json(desk, person, scorer) for person in found]))
    else:
        _print_residents(desk, found, scorer)


@resident.command()
@click.argument("name")
@json_option
@at_desk
def show(desk: Desk, name: str, as_json: bool) -> None:
    """Show one resident in full."""
    from gaitgate.edges.admin.permissions import describe_permission
    from gaitgate.edges.admin.residents import show_resident

    person, scorer = show_resident(desk.store, name), _scorer(desk)
    if as_json:
        click.echo(json_text(_as_json(desk, person, scorer)))
        return
    _print_residents(desk, [person], scorer)
    click.echo(f"\nAdded: {desk.when(person.added)}\nConsented: {desk.when(person.consented)}")
    for permission in person.permissions:
        when = describe_permission(permission, desk.config.timezone)
        click.echo(f"Gate {permission.gate}: {when}")
    for phone in person.phones:
        click.echo(
            f"Phone {phone.name}: {'signs' if phone.signs else 'stock app'}, "
            f"RSSI offset {phone.rssi_offset:+g} dB, {', '.join(phone.beacons) or 'no beacon'}"
        )
    click.echo("\nTemplates:")
    _print_templates(desk, person.templates)


def _scorer(desk: Desk) -> Scorer:
    from gaitgate.recognition.scorers import load_scorer

    return load_scorer(desk.config.recognition.scorer)


def _as_json(desk: Desk, person: ResidentInfo, scorer: Scorer) -> dict[str, object]:
    import msgspec

    data: dict[str, object] = msgspec.to_builtins(person)
    allowed = desk.config.recognition.failures_allowed
    suspended = [phone.name for phone in person.phones if phone.failures >= allowed]
    return data | {"must_enrol": person.must_enrol(scorer), "suspended_phones": suspended}


def _print_residents(desk: Desk, people: list[ResidentInfo], scorer: Scorer) -> None:
    from gaitgate.edges.admin.residents import locked_down

    rows = []
    for person in people:
        who = person.name, person.full_name, ",".join(p.gate for p in person.permissions)
        enrol = "must enrol again" if person.templates else "not enrolled"
        ends = [permission.expires or math.inf for permission in person.permissions]
        starts = [permission.starts or 0 for permission in person.permissions]
        theirs = {
            "revoked": person.revoked,
            "expired" if ends else "no gate": max(ends, default=0) <= time.time(),
            "not started": min(starts, default=0) > time.time(),
            enrol: person.must_enrol(scorer),
        }
        if not person.phones:
            rows.append((*who, "", "", "", _state(theirs | {"no phone": True})))
        for phone in person.phones:
            its = {
                "phone revoked": phone.revoked,
                "stolen": phone.stolen,
                "suspended": phone.failures >= desk.config.recognition.failures_allowed,
                "damaged" if phone.damaged else "no beacon": not phone.beacons,
            }
            heard = desk.when(phone.beacon_heard), desk.when(phone.motion_heard)
            rows.append((*who, phone.name, *heard, _state(theirs | its)))
    print_table(
        ("RESIDENT", "FULL NAME", "GATES", "PHONE", "BEACON HEARD", "MOTION HEARD", "STATE"), rows
    )
    if locked_down(desk.store):
        click.echo("The building is locked down.")


def _state(conditions: dict[str, bool]) -> str:
    return ", ".join(name for name, holds in conditions.items() if holds) or "ok"


@resident.command()
@click.option("--days", type=click.IntRange(1, 3650), default=30, show_default=True)
@json_option
@at_desk
def refused(desk: Desk, days: int, as_json: bool) -> None:
    """List who is refused most often, and may need help."""
    from gaitgate.edges.admin.log import refused_most

    rows = refused_most(desk.store, time.time() - days * 86_400)
    if as_json:
        click.echo(json_text([{"resident": name, "refusals": count} for name, count in rows]))
    else:
        print_table(("RESIDENT", "REFUSALS"), rows)


@resident.command()
@click.argument("name")
@at_desk
def revoke(desk: Desk, name: str) -> None:
    """End a resident's access at once, keeping their data."""
    from gaitgate.edges.admin.residents import set_resident_revoked

    set_resident_revoked(desk.store, desk.actor, name, True)
    click.echo(f"No gate opens for {name} from now on.")
    desk.sync_logins()


@resident.command()
@click.argument("name")
@at_desk
def restore(desk: Desk, name: str) -> None:
    """Undo a revocation."""
    from gaitgate.edges.admin.residents import set_resident_revoked

    set_resident_revoked(desk.store, desk.actor, name, False)
    click.echo(f"Restored {name}.")
    desk.sync_logins()


@resident.command()
@click.argument("name")
@output_option
@at_desk
def export(desk: Desk, name: str, output: Path | None) -> None:
    """Write all that is held about a resident, as JSON."""
    from gaitgate.edges.admin.privacy import export_resident

    with writing_to(output) as file:
        click.echo(json_text(export_resident(desk.store, desk.actor, name)), file)


@resident.command()
@click.argument("name")
@click.confirmation_option(prompt="Erase this resident and their history for good?")
@at_desk
def erase(desk: Desk, name: str) -> None:
    """Erase a resident and their history for good."""
    from gaitgate.edges.admin.privacy import erase_resident

    try:
        erase_resident(desk.store, desk.actor, name)
        click.echo(f"Erased {name}. Earlier backups and exports still hold their data.")
    finally:
        desk.sync_logins()  # they may be gone even though wiping the file failed


@resident.command("import")
@click.argument("file", type=EXISTING_FILE)
@click.option("--ignore", multiple=True, metavar="HEADING", help="Skip this column. Repeatable.")
@at_desk
def import_(desk: Desk, file: Path, ignore: tuple[str, ...]) -> None:
    """Add residents from a CSV file: all of them, or none.

    The columns are name, full_name, gates, hours, starts and expires; only a name is needed.
    """
    from gaitgate.edges.admin.spreadsheet import MAX_CSV_BYTES, import_residents

    with file.open("rb") as opened:
        data = opened.read(MAX_CSV_BYTES + 1)
    names = import_residents(desk.store, desk.actor, desk.config, data, ignore)
    click.echo(f"Imported {len(names)} residents.")


@click.command()
@click.argument("name")
@click.argument("gates", nargs=-1, required=True)
@click.option("--hours", default="", help="Such as 'mon-fri 08:00-18:00; sat 22:00-02:00'.")
@click.option("--starts", default="", help="A date, or a date and time.")
@click.option("--expires", default="", help="A date and time, or the last day of access.")
@at_desk
def permit(desk: Desk, name: str, gates: tuple[str, ...], **when: str) -> None:
    """Let a resident through gates, replacing earlier terms."""
    from gaitgate.edges.admin import permissions

    with desk.store.db.writing():
        given = [
            permissions.permit(desk.store, desk.actor, desk.config, name, gate, **when)
            for gate in gates
        ]
    terms = permissions.describe_permission(given[0], desk.config.timezone)
    click.echo(f"{name} may pass {', '.join(gates)}: {terms}")


@click.command()
@click.argument("name")
@click.argument("gate")
@at_desk
def withdraw(desk: Desk, name: str, gate: str) -> None:
    """Withdraw a resident's permission for a gate."""
    from gaitgate.edges.admin import permissions

    permissions.withdraw(desk.store, desk.actor, name, gate)
    click.echo(f"{name} may no longer pass {gate}.")


@click.command()
@click.argument("state", type=click.Choice(["on", "off"]), required=False)
@at_desk
def lockdown(desk: Desk, state: str | None) -> None:
    """Keep every gate shut to residents, or end that."""
    from gaitgate.edges.admin.residents import locked_down, set_lockdown

    if state:
        set_lockdown(desk.store, desk.actor, state == "on")
    click.echo(f"Lockdown is {'on' if locked_down(desk.store) else 'off'}.")


@click.group()
def template() -> None:
    """List and remove enrolled walks."""


@template.command("list")
@click.argument("name", required=False)
@json_option
@at_desk
def list_templates(desk: Desk, name: str | None, as_json: bool) -> None:
    """List one resident's templates, or everyone's."""
    from gaitgate.edges.admin import templates

    found = templates.list_templates(desk.store, name)
    if as_json:
        click.echo(json_text(found))
    else:
        _print_templates(desk, found)


def _print_templates(desk: Desk, found: list[TemplateInfo]) -> None:
    print_table(
        ("ID", "RESIDENT", "ADDED", "SOURCE", "SECONDS", "MODEL", "LABEL"),
        (
            (t.id, t.resident, desk.when(t.added), t.source, round(t.seconds), t.model, t.label)
            for t in found
        ),
    )


@template.command()
@click.argument("name")
@click.argument("number", metavar="ID", type=NUMBER)
@at_desk
def remove(desk: Desk, name: str, number: int) -> None:
    """Remove one of a resident's templates."""
    from gaitgate.edges.admin.templates import remove_template

    remove_template(desk.store, desk.actor, name, number)
    click.echo(f"Removed template {number}.")


COMMANDS = [resident, permit, withdraw, lockdown, template]
