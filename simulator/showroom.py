"""`gaitgate demo --keep`: a small building whose residents come home again and again."""

import asyncio
import signal
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from gaitgate.edges.admin import accounts, invitations, permissions, residents
from gaitgate.edges.mqtt.link import BrokerSettings
from gaitgate.edges.store.store import Store
from gaitgate.errors import GaitgateError

from .brokers import embedded_broker, free_port
from .live import LiveRun, daemon_process
from .scenario import load_scenario
from .site import ACTOR, Site, build_site
from .world import World

SCENARIO = Path(__file__).parent / "showroom.yaml"


async def keep_running(port: int, say: Callable[[str], None]) -> None:
    """Until SIGINT or SIGTERM. It leaves nothing behind."""
    show = asyncio.create_task(_show(port, say))
    for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(stop, show.cancel)
    with suppress(asyncio.CancelledError):
        await show


async def _show(port: int, say: Callable[[str], None]) -> None:
    scenario, broker = load_scenario(SCENARIO), BrokerSettings(port=free_port())
    async with AsyncExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory(prefix="gaitgate-")))
        await stack.enter_async_context(embedded_broker(broker.port))
        site = build_site(scenario, folder, broker, web_port=port)
        welcome = _hand_out_keys(site)
        daemon = await stack.enter_async_context(daemon_process(site.config_file, broker))
        world = World(scenario, site, lambda happening: say(str(happening)))
        run = await stack.enter_async_context(LiveRun(world, broker, {}))
        say(welcome)
        while daemon.returncode is None:
            await run.play()
            world.rewind()
        raise GaitgateError("the demo's daemon has stopped")


def _hand_out_keys(site: Site) -> str:
    password, config = accounts.made_up_password(), site.config
    with Store(config.store) as store:
        accounts.add_account(store, ACTOR, "admin", "admin", password)
        residents.add_resident(store, ACTOR, "you")
        for gate in config.gates:
            permissions.permit(store, ACTOR, config, "you", gate)
        invitation = invitations.invite(store, ACTOR, "you")
    return f"""\
A simulated building is running. Its walks are real; its phones, beacons and locks are not.

  Dashboard:  {config.web.site}/
  Name:       admin
  Password:   {password}

  A resident's page:  {invitation.link(config.web.site)}
  For other commands: --config {site.config_file}

Owners come home, and every two minutes a thief tries. Ctrl-C stops it and deletes everything.
"""
