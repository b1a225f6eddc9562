"""One scenario from start to end, in a scratch site of its own."""

import time
from collections.abc import Callable
from contextlib import AsyncExitStack
from heapq import merge
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from gaitgate.edges import clock
from gaitgate.edges.mqtt.link import BrokerSettings
from gaitgate.edges.mqtt.listening import daemon_is_online
from gaitgate.errors import GaitgateError

from .brokers import embedded_broker, free_port
from .live import LiveRun, daemon_process
from .outcomes import Happening
from .scenario import Scenario
from .site import Site, build_site
from .virtual import BOOTED_AT, VirtualRun
from .world import World

if TYPE_CHECKING:
    from .camera_scene import GateScene

Tell = Callable[[Happening], None]


def _scenes(scenario: Scenario, site: Site) -> list[GateScene]:
    cameras = {name: gate.camera for name, gate in site.config.gates.items() if gate.camera}
    if not cameras:
        return []
    from .camera_scene import GateScene  # only now, since it needs OpenCV

    return [GateScene(scenario, name, camera) for name, camera in cameras.items()]


def play_virtual(scenario: Scenario, tell: Tell = lambda happening: None) -> World:
    with TemporaryDirectory(prefix="gaitgate-") as folder:
        site = build_site(scenario, Path(folder))
        world = World(scenario, site, tell)
        starts = scenario.starts.timestamp() if scenario.starts else time.time()
        seen = (scene.reports(BOOTED_AT) for scene in _scenes(scenario, site))
        VirtualRun(site, starts).play(world, merge(*seen, key=lambda report: report.at))
    return world


async def play_live(scenario: Scenario, broker: BrokerSettings | None, tell: Tell) -> World:
    """On the given broker, which must ask for no login, or else on an embedded one."""
    if scenario.starts and any(resident.hours for resident in scenario.residents.values()):
        raise GaitgateError("this scenario depends on the time of day; play it in virtual time")
    if broker and await daemon_is_online(broker, None):
        raise GaitgateError("a gaitgate is already online on this broker; use another broker")
    async with AsyncExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory(prefix="gaitgate-")))
        if broker is None:
            broker = BrokerSettings(port=free_port())
            await stack.enter_async_context(embedded_broker(broker.port))
        site = build_site(scenario, folder, broker, web_port=free_port())
        world = World(scenario, site, tell)
        for scene in _scenes(scenario, site):
            await stack.enter_async_context(scene.streamed(lambda: world.elapsed(clock.now())))
        await stack.enter_async_context(daemon_process(site.config_file, broker))
        run = await stack.enter_async_context(LiveRun(world, broker, {}))
        await run.play()
    return world
