"""The simulator's commands."""

from pathlib import Path

import click

from gaitgate.cli.admin import Desk, at_desk, print_table
from gaitgate.cli.options import EXISTING_FILE, json_option


@click.command()
@click.argument("scenarios", nargs=-1, required=True, type=EXISTING_FILE)
@click.option("--live", is_flag=True, help="In real time, through a broker and a daemon process.")
@click.option(
    "--broker",
    type=(str, click.IntRange(1, 65535)),
    metavar="HOST PORT",
    help="Play live on this test broker, which asks for no login, instead of an embedded one.",
)
def simulate(scenarios: tuple[Path, ...], live: bool, broker: tuple[str, int] | None) -> None:
    """Replay scenarios, and fail if one does not end as it expects."""
    import asyncio

    from gaitgate.edges.mqtt.link import BrokerSettings

    from .runs import play_live, play_virtual
    from .scenario import load_scenario

    settings = BrokerSettings(host=broker[0], port=broker[1]) if broker else None
    failed = 0
    for path, scenario in [(path, load_scenario(path)) for path in scenarios]:
        click.echo(f"{path}: {scenario.about}".strip())
        if live or broker:
            world = asyncio.run(play_live(scenario, settings, click.echo))
        else:
            world = play_virtual(scenario, click.echo)
        failures = world.failures()
        click.echo("\n".join(f"  FAILED: {failure}" for failure in failures) or "  as expected")
        failed += bool(failures)
    if failed:
        raise click.ClickException(f"{failed} of {len(scenarios)} scenarios failed")


@click.command()
@click.option("--keep", is_flag=True, help="Leave a small building running, with its dashboard.")
@click.option("--port", type=click.IntRange(1, 65535), default=9730, help="With --keep: its port.")
def demo(keep: bool, port: int) -> None:
    """See an owner let in and a thief kept out. Needs no hardware or set-up."""
    import asyncio

    from .demo import tell_story
    from .showroom import keep_running

    if keep:
        asyncio.run(keep_running(port, click.echo))
        return
    if failures := asyncio.run(tell_story(click.echo)):
        raise click.ClickException(f"the demo did not go as it should: {'; '.join(failures)}")
    click.echo("The owner got in, and the thief did not.")


@click.command()
@click.argument("phone")
@click.argument("folder", type=click.Path(path_type=Path))
@click.option("--seconds", type=click.IntRange(1, 900), default=120, show_default=True)
@click.option("--consent", is_flag=True, help="The resident has agreed; do not ask.")
@at_desk
def record(desk: Desk, phone: str, folder: Path, seconds: int, consent: bool) -> None:
    """Save a phone's live session in FOLDER, as a scenario."""
    import asyncio
    from contextlib import suppress

    from gaitgate.edges.admin import common, phones

    from .recorder import Recorder
    from .runs import play_virtual
    from .scenario import load_scenario

    if folder.exists():
        raise click.ClickException(f"{folder} exists already; name a new folder")
    config, store, actor = desk
    device = phones.load_phone(store, phone)
    [resident] = store.load("name = ?", device.resident)
    question = (
        f"This saves {resident.name}'s raw walk and templates, unencrypted and outside the "
        f"store, where erasure does not reach. Does {resident.name} agree?"
    )
    if not (consent or click.confirm(question)):
        raise click.ClickException("nobody is recorded without their consent")
    common.audit(store, actor, "recorded a session, with consent", resident.name, phone)
    recorder = Recorder(config, resident, device)
    click.echo(f"Recording for {seconds} s, or until Ctrl-C. Start from beyond the gate's earshot.")
    with suppress(KeyboardInterrupt):
        asyncio.run(recorder.record(seconds))
    path = recorder.save(folder)
    click.echo("\n".join([*map(str, recorder.happenings), f"Saved {path}."]))
    if failures := play_virtual(load_scenario(path)).failures():
        hint = " The phone was in earshot from the start." if recorder.began_in_earshot else ""
        raise click.ClickException(f"it replays differently: {failures[0]}.{hint}")
    click.echo("It replays to the same decisions.")


@click.command()
@json_option
@click.option("--enrolled", type=click.IntRange(60, 200_000), default=10_000, show_default=True)
@click.option("--walking", type=click.IntRange(60), default=1000, show_default=True)
@click.option("--seconds", type=click.IntRange(2, 10), default=10, help="Of each measurement.")
@click.option("--workers", type=click.IntRange(0, 100), default=0, help="Score in these processes.")
def bench(as_json: bool, enrolled: int, walking: int, seconds: int, workers: int) -> None:
    """Measure speed and memory on this machine. Needs Mosquitto, and two minutes."""
    import json

    from .bench.measures import Plan, measure

    if walking > enrolled:
        raise click.UsageError("--walking cannot be more than --enrolled")
    plan = Plan(enrolled, walking, seconds, workers)
    figures = measure(plan, lambda phase: click.echo(f"{phase}...", err=True))
    if as_json:
        click.echo(json.dumps(figures))
    else:
        print_table(("figure", "value"), ((name, f"{value:g}") for name, value in figures.items()))


COMMANDS = [bench, demo, simulate, record]
