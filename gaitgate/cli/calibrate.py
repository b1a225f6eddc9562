"""`gaitgate calibrate`: a gate's thresholds, or a phone's offset, from standing at two spots."""

from pathlib import Path

import click

from gaitgate.cli.options import config_option
from gaitgate.errors import GaitgateError

SPOTS = ("at the gate", "at the nearest spot where the gate must not open")


@click.command()
@click.argument("gate")
@click.option("--phone", "name", required=True, help="The enrolled phone that you carry.")
@click.option("--offset", is_flag=True, help="Correct this phone instead of the gate's thresholds.")
@click.option(
    "--seconds",
    type=click.IntRange(1, 120),
    default=10,
    show_default=True,
    help="How long to stand at each spot.",
)
@click.option(
    "--delay",
    type=click.IntRange(0, 300),
    default=10,
    show_default=True,
    help="Seconds to reach each spot.",
)
@config_option
def calibrate(
    gate: str, name: str, offset: bool, seconds: int, delay: int, config_file: Path
) -> None:
    """Set how near a phone must be to GATE, by standing there."""
    import asyncio
    import getpass
    import time
    from statistics import median

    from gaitgate.edges.admin.phones import load_phone, set_rssi_offset
    from gaitgate.edges.config import load_config
    from gaitgate.edges.proximity.beacons import BeaconBook
    from gaitgate.edges.proximity.calibration import choose_thresholds, measure, write_thresholds
    from gaitgate.edges.store.store import Store

    config = load_config(config_file)
    if gate not in config.gates:
        raise GaitgateError(f"no gate is called '{gate}'; choose from {', '.join(config.gates)}")
    rules = config.gates[gate]
    with Store(config.store) as store:
        phone = load_phone(store, name)
    if not phone.beacons:
        raise GaitgateError(f"phone {name} has no beacon; give it one first")
    book = BeaconBook()
    book.put(name, phone.beacons)

    # The gate will see readings with the phone's offset added, unless that is being replaced.
    correction, readings = 0.0 if offset else phone.rssi_offset, []
    for spot in SPOTS:
        ask = f"Carry the phone as usual, and stand {spot} for {seconds} s. Press Enter to start"
        click.prompt(f"{ask} in {delay} s", default="", show_default=False)
        time.sleep(delay)
        click.echo("Listening...")
        heard = asyncio.run(measure(config, rules.outside, book, seconds))
        readings.append([rssi + correction for rssi in heard])
        click.echo(f"{len(heard)} readings, around {median(readings[-1]):.0f} dBm.")
    thresholds = choose_thresholds(*readings)

    if offset:
        decibels = rules.approach.enter_dbm - thresholds.enter_dbm
        with Store(config.store) as store:
            set_rssi_offset(store, getpass.getuser(), name, decibels)
        click.echo(f"Set the offset of {name} to {decibels:+g} dB, at every gate.")
    else:
        write_thresholds(config_file, gate, thresholds)
        click.echo(
            f"Set enter_dbm to {thresholds.enter_dbm} and leave_dbm to {thresholds.leave_dbm} "
            f"for {gate} in {config_file}.\nReload the daemon: systemctl reload gaitgate"
        )


COMMANDS = [calibrate]
