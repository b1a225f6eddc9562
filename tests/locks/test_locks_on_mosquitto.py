"""Each driver against its simulated device, confined by the ACL that gaitgate would write."""

import subprocess
from contextlib import asynccontextmanager

import pytest
from lock_support import LOCKS, at, grant, pair, settings_of
from support import Mosquitto, free_port, until

from gaitgate.core.actions import AlertKind
from gaitgate.core.events import DoorReport, LockLink, LockReport, LockState
from gaitgate.edges.locks.driver import daemon_topics, lock_topics
from gaitgate.edges.mqtt.link import Link

SENSOR = {"topic": "sensors/door", "field": "contact", "open": "false", "closed": "true"}
every_lock = pytest.mark.parametrize("kind", LOCKS)


def confining_broker(folder, settings):
    acl = []
    for user, topics in ("device", lock_topics), ("daemon", daemon_topics):
        reads, writes = topics("front", settings)
        acl += [f"user {user}", *(f"topic read {topic}" for topic in reads)]
        acl += [f"topic write {topic}" for topic in writes]
    (folder / "acl").write_text("\n".join(acl) + "\n")
    (folder / "logins").write_text("device:password\ndaemon:password\n")
    subprocess.run(["mosquitto_passwd", "-U", folder / "logins"], check=True)
    port = free_port()
    conf = f"listener {port} 127.0.0.1\nset_tcp_nodelay true\n"
    return Mosquitto(folder, port, f"{conf}acl_file {folder}/acl\npassword_file {folder}/logins")


@asynccontextmanager
async def plugged_in(broker, device, login=None):
    """The device on the broker. Yields a function that publishes what it says."""

    def say(messages):
        for message in messages:
            link.publish(message)

    def obey(message):
        link.heard.append(message)
        replies.extend(device.receive(message, at(100)))

    def flush():
        say(replies)
        replies.clear()

    replies = []
    link = Link(broker.settings, login, device.subscriptions(), obey, will=device.will())
    link.heard, link.say, link.flush = [], say, flush
    async with link:
        await link.ready(20)
        say(device.boot(at(0)))
        yield link


@every_lock
async def test_an_unlock_is_confirmed_and_undone_within_the_acl(kind, tmp_path):
    lock, device = pair(kind, tmp_path, door_sensor=SENSOR)
    with confining_broker(tmp_path, settings_of(kind, tmp_path, door_sensor=SENSOR)) as broker:
        async with broker.client(*lock.subscriptions(), login=("daemon", "password")) as daemon:
            reports = []

            async def expect(report):
                def arrived():
                    wire.flush()
                    while daemon.heard:
                        reports.extend(lock.decode(daemon.heard.pop(0), at(100)))
                    return report in reports

                await until(arrived)
                del reports[: reports.index(report) + 1]

            async with plugged_in(broker, device, ("device", "password")) as wire:
                await expect(LockLink("front", online=True))
                await expect(DoorReport("front", open=False))
                daemon.publish(lock.unlock(grant(100)))
                await expect(LockReport("front", LockState.UNLOCKED, fresh=True))
                assert not device.locked
                wire.say(device.act("door_opens", at(100)))
                await expect(DoorReport("front", open=True))
                daemon.publish(lock.relock(at(100)))
                await expect(LockReport("front", LockState.LOCKED, fresh=True))
                if poll := lock.poll():
                    wire.say(device.act("door_closes", at(100)))
                    await expect(DoorReport("front", open=False))
                    daemon.publish(poll)
                    await expect(LockReport("front", LockState.LOCKED, fresh=True))
            await expect(LockLink("front", online=False))
    assert (device.locked, device.unlocks) == (True, 1)


@every_lock
async def test_a_lock_that_restarts_after_an_unlock_stays_shut(kind, tmp_path, mosquitto):
    lock, device = pair(kind, tmp_path)
    async with mosquitto.client(*lock.subscriptions()) as daemon:
        daemon.publish(lock.unlock(grant(100)))
        await until(lambda: daemon.heard)
        assert lock.decode(daemon.heard[0], at(100)) == []  # our own echo
        async with plugged_in(mosquitto, device) as wire:
            daemon.publish(lock.relock(at(100)))  # a retained unlock would come before it
            await until(lambda: wire.heard)
    assert device.unlocks == 0


@every_lock
async def test_a_command_that_someone_retained_raises_an_alert(kind, tmp_path, mosquitto):
    lock, _ = pair(kind, tmp_path)
    command = lock.unlock(grant())._replace(retain=True)
    async with mosquitto.client(command.topic) as other_software:
        other_software.publish(command)
        await until(lambda: other_software.heard)
    async with mosquitto.client(*lock.subscriptions()) as daemon:
        (message,) = await until(lambda: daemon.heard)
    (alert,) = lock.decode(message, at(0))
    assert (alert.kind, alert.gate) == (AlertKind.RETAINED_COMMAND, "front")
    assert command.topic in alert.message
