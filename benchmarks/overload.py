"""More walking phones than the daemon can score: are arrivals still let in?

The daemon is given a fifth of one core, by stopping it for 40 ms in every 50.
Usage: python benchmarks/overload.py
"""

import asyncio
import signal
from pathlib import Path
from tempfile import TemporaryDirectory

from gaitgate.simulator.bench import building
from gaitgate.simulator.bench.arrivals import GIVE_UP_S, Arrivals
from gaitgate.simulator.bench.crowd import Crowd
from gaitgate.simulator.bench.measures import read_metrics
from gaitgate.simulator.brokers import Mosquitto
from gaitgate.simulator.live import daemon_process
from gaitgate.simulator.site import Site

PHONES = 5000
EARSHOT_S = 11  # with the last steps, 15 s: twenty metres


async def starve(daemon: asyncio.subprocess.Process) -> None:
    while True:
        daemon.send_signal(signal.SIGSTOP)
        try:
            await asyncio.sleep(0.04)
        finally:
            daemon.send_signal(signal.SIGCONT)
        await asyncio.sleep(0.01)


async def watch(site: Site) -> None:
    while True:
        await asyncio.sleep(5)
        now = await read_metrics(site)
        print(f"{now['phones_shed']:5.0f} shed, last echo {now['broker_lag_seconds']:.1f} s ago")


async def main(site: Site) -> None:
    crowd, broker = Crowd(list(site.phones.values()), building.walking), site.config.broker
    async with daemon_process(site.config_file, broker) as daemon, crowd.streaming(broker):
        tasks = [asyncio.create_task(starve(daemon)), asyncio.create_task(watch(site))]
        await asyncio.sleep(15)
        arrivals = Arrivals(site, crowd, EARSHOT_S, lingering=5)
        await arrivals.run(40)
        for task in tasks:
            task.cancel()
    for when, delays in ((f"within {GIVE_UP_S} s", arrivals.delays), ("later", arrivals.late)):
        print(f"{len(delays)} let in {when}, the slowest in {1000 * max(delays, default=0):.0f} ms")
    print(f"{arrivals.missed - len(arrivals.late)} not let in")


if __name__ == "__main__":
    with TemporaryDirectory() as folder, Mosquitto(Path(folder)) as mosquitto:
        asyncio.run(main(building.build(Path(folder), mosquitto.settings, PHONES)))
