"""One scenario from start to end, in a scratch site of its own."""

import time
from collections.abc import Callable
from contextlib import AsyncExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from gaitgate.edges.mqtt.link import BrokerSettings
from gaitgate.errors import GaitgateError

from .brokers import embedded_broker, free_port
from .live import LiveRun, daemon_process
from .outcomes import Happening
from .scenario import Scenario
from .site import build_site
from .virtual import VirtualRun
from .world import World

Tell = Callable[[Happening], None]


def play_virtual(scenario: Scenario, tell: Tell = lambda happening: None) -> World:
    with TemporaryDirectory(prefix="gaitgate-") as folder:
        site = build_site(scenario, Path(folder))
        world = World(scenario, site, tell)
        starts = scenario.starts.timestamp() if scenario.starts else time.time()
        VirtualRun(site, starts).play(world)
    return world


async def play_live(scenario: Scenario, broker: BrokerSettings | None, tell: Tell) -> World:
    """On the given broker, which must ask for no login, or else on an embedded one."""
    if scenario.starts and any(resident.hours for resident in scenario.residents.values()):
        raise GaitgateError("this scenario depends on the time of day; play it in virtual time")
    async with AsyncExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory(prefix="gaitgate-")))
        if broker is None:
            broker = BrokerSettings(port=free_port())
            await stack.enter_async_context(embedded_broker(broker.port))
        site = build_site(scenario, folder, broker, web_port=free_port())
        world = World(scenario, site, tell)
        await stack.enter_async_context(daemon_process(site.config_file, broker))
        run = await stack.enter_async_context(LiveRun(world, broker, {}))
        await run.play()
    return world
