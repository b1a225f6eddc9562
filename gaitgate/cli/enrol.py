"""Know Your Owner: turn a resident's walk into a template."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from gaitgate.cli.admin import Desk, at_desk
from gaitgate.errors import GaitgateError

if TYPE_CHECKING:
    from gaitgate.core.directory import Phone
    from gaitgate.edges.config import Config
    from gaitgate.recognition.enrolment import Enrolment

CONSENT = (
    "A template of {name}'s walk is biometric data. It stays on this machine, encrypted; the walk\n"
    "itself is not kept. They can have it exported or erased at any time. Does {name} agree?"
)
SILENCE_S = 60
LONGEST_S = 600


@click.command()
@click.argument("resident")
@click.argument("recordings", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option("--live", "phone", metavar="PHONE", help="Enrol from this phone's stream instead.")
@click.option("--consent", is_flag=True, help="The resident has agreed; do not ask.")
@click.option("--label", default="", help='What sets this walk apart, such as "boots".')
@click.option("--short", is_flag=True, help="Accept less walking than is wanted.")
@at_desk
def enrol(
    desk: Desk,
    resident: str,
    recordings: tuple[Path, ...],
    phone: str | None,
    consent: bool,
    label: str,
    short: bool,
) -> None:
    """Enrol a resident's walk, from recordings or live."""
    import asyncio

    from gaitgate.edges.admin import common, phones, residents, templates
    from gaitgate.recognition.enrolment import Enrolment
    from gaitgate.recognition.scorers import load_scorer

    if bool(recordings) == bool(phone):
        raise click.UsageError("give either recordings or --live PHONE")
    config, store, actor = desk
    common.one_line(label, "the label")  # before anyone walks for a minute
    scorer = load_scorer(config.recognition.scorer)
    enrolment = Enrolment(scorer)
    source = phones.load_phone(store, phone) if phone else None
    if source and (source.resident != resident or source.revoked or source.stolen):
        raise GaitgateError(f"the phone {phone} is not {resident}'s, or is revoked or stolen")
    if residents.show_resident(store, resident).consented is None:
        if not (consent or click.confirm(CONSENT.format(name=resident))):
            raise GaitgateError("nobody is enrolled without their consent")
        residents.record_consent(store, actor, resident)
    _add_recordings(enrolment, recordings)
    if source:
        asyncio.run(_follow(config, source, enrolment))
    progress = enrolment.progress()
    if progress.usable and not (progress.complete or short):
        raise GaitgateError(
            f"found only {progress.seconds:.0f} s of walking: {progress.advice}. "
            "--short enrols it anyway, and the gate will then refuse its owner more often"
        )
    template = enrolment.template()
    before = templates.list_templates(store, resident)
    number = templates.add_template(store, actor, resident, template, label=label)
    click.echo(f"Enrolled {resident}: template {number}, from {progress.seconds:.0f} s of walking.")
    after = templates.list_templates(store, resident)
    for old in (old for old in before if old not in after):
        click.echo(f"To make room, template {old.id} ({old.label or 'no label'}) was removed.")
    notices = enrolment.warning(template), templates.unused_notice(store, resident, scorer)
    for notice in filter(None, notices):
        click.echo(notice)


def _add_recordings(enrolment: Enrolment, paths: tuple[Path, ...]) -> None:
    from gaitgate.edges.recordings import read_walk

    added: dict[bytes, Path] = {}
    for path in paths:
        walk = read_walk(path)
        if original := added.get(samples := walk.identity()):
            click.echo(f"{path.name}: left out, since it repeats {original.name}")
            continue
        added[samples] = path
        enrolment.add_recording(walk)
        click.echo(f"{path.name}: {enrolment.progress().seconds:.0f} s of walking so far")
    if unlike := [str(list(added.values())[number]) for number in enrolment.unlike_recordings()]:
        raise GaitgateError(
            f"{' and '.join(unlike)} seem to be of different people. "
            "If they are one person's, in other trousers or on stairs, enrol each by itself"
        )


async def _follow(config: Config, phone: Phone, enrolment: Enrolment) -> None:
    import asyncio

    from gaitgate.edges.motion.intake import Batch
    from gaitgate.edges.mqtt.listening import PhoneListener

    silent_s, said, shift, latest = 0, "", 0.0, 0.0

    def add(batch: Batch) -> None:
        nonlocal silent_s, shift, latest
        t = batch.samples.t
        if batch.restarted:
            shift = latest + SILENCE_S - t[0]  # a jump of the phone's clock becomes a plain gap
        silent_s, latest = 0, t[-1] + shift
        enrolment.add(replace(batch.samples, t=t + shift))

    listener = PhoneListener(phone, add)
    async with listener.listening(config.broker):
        click.echo("Start the phone streaming, put it in a trouser pocket, and walk as usual.")
        for _ in range(LONGEST_S):
            await asyncio.sleep(1)
            silent_s += 1
            progress = enrolment.progress()
            if progress.complete or (silent_s > SILENCE_S and progress.usable):
                return
            if silent_s > SILENCE_S:
                raise GaitgateError(f"no motion for {SILENCE_S} s: {listener.problem}")
            if progress.advice != said:
                click.echo(f"  {(said := progress.advice)}")


COMMANDS = [enrol]
