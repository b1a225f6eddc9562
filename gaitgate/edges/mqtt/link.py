"""One connection to the broker: paho, driven from the event loop, reconnecting for ever."""

import asyncio
import socket
import ssl
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from ipaddress import ip_address
from typing import Annotated, Any, Self

import structlog
from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import MQTTErrorCode
from paho.mqtt.reasoncodes import ReasonCode
from pydantic import Field

from gaitgate.core.actions import UNLOCK_DEADLINE_S
from gaitgate.core.settings import Settings
from gaitgate.edges.files import FilePath, read_secret
from gaitgate.edges.mqtt.read_ahead import ReadAheadClient
from gaitgate.edges.mqtt.topics import Message
from gaitgate.errors import GaitgateError

KEEPALIVE_S = 10
CONNECT_TIMEOUT_S = 5.0
LONGEST_BACKOFF_S = 5.0
MAX_QUEUED_MESSAGES = 1000
TOPICS_A_PACKET = 1000
READ_FOR_S = 0.004  # then timers get their turn

log = structlog.get_logger()


class Login(Settings):
    username: str
    password_file: FilePath


class BrokerSettings(Settings):
    host: Annotated[str, Field(min_length=1)] = "127.0.0.1"
    port: Annotated[int, Field(ge=1, le=65535)] = 1883
    tls: bool | None = None  # by default, on for any host but this one
    ca_file: FilePath | None = None
    daemon: Login | None = None
    tools: Login | None = None  # commands that listen in, beside a running daemon

    @property
    def uses_tls(self) -> bool:
        if self.tls is not None:
            return self.tls
        return self.ca_file is not None or not is_loopback(self.host)


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def credentials(login: Login | None) -> tuple[str, str] | None:
    return (login.username, read_secret(login.password_file)) if login else None


def _packets(topics: list[str]) -> list[list[str]]:
    return [topics[at : at + TOPICS_A_PACKET] for at in range(0, len(topics), TOPICS_A_PACKET)]


class Link:
    """Use as `async with`, which keeps connecting in the background."""

    def __init__(
        self,
        broker: BrokerSettings,
        login: tuple[str, str] | None,
        subscriptions: Iterable[str] = (),
        on_message: Callable[[Message], None] = lambda message: None,
        on_change: Callable[[bool], None] = lambda connected: None,
        will: Message | None = None,
        gather_s: float = 0.0,
    ) -> None:
        """While messages come thick and fast, they gather for `gather_s` and share a wake-up."""
        self.problem = "no answer yet"
        self._broker = broker
        self._subscriptions = dict.fromkeys(subscriptions)
        self._on_message = on_message
        self._on_change = on_change
        self._will = will
        self._gather_s = gather_s
        self._last_came = float("-inf")
        self._next_read: asyncio.Handle | None = None  # while the selector is not watching
        self._up = asyncio.Event()
        self._closed = asyncio.Event()
        self._loop = asyncio.get_running_loop()
        self._socket: Any = None
        self._client = client = ReadAheadClient()
        client.max_queued_messages_set(MAX_QUEUED_MESSAGES)
        client.connect_timeout = CONNECT_TIMEOUT_S
        if login:
            client.username_pw_set(*login)
        if broker.uses_tls:
            try:
                client.tls_set_context(ssl.create_default_context(cafile=broker.ca_file))
            except OSError as error:
                raise GaitgateError(f"{broker.ca_file}: not a CA certificate: {error}") from error
        if will:
            client.will_set(will.topic, will.payload, will.qos, will.retain)
        client.on_connect = self._on_connect
        client.on_subscribe = self._on_subscribe
        client.on_message = self._deliver
        client.on_socket_close = self._on_socket_close
        # With this callback set, paho leaves all writing to us.
        client.on_socket_register_write = lambda *_: None

    @property
    def connected(self) -> bool:
        return self._up.is_set()

    async def __aenter__(self) -> Self:
        self._task = asyncio.create_task(self._stay_connected())
        return self

    async def __aexit__(self, *_: object) -> None:
        self._task.cancel()
        with suppress(asyncio.CancelledError):
            await self._task
        self._on_change = lambda connected: None
        if self._socket:
            if self._will:
                self.publish(self._will)  # the broker sends it only if we vanish
            self._client.disconnect()
            self._write()
            self._drop()

    async def ready(self, within_s: float = CONNECT_TIMEOUT_S) -> None:
        """Wait until connected and subscribed, or say why not."""
        try:
            await asyncio.wait_for(self._up.wait(), within_s)
        except TimeoutError:
            where = f"{self._broker.host}:{self._broker.port}"
            raise GaitgateError(f"cannot use the broker at {where}: {self.problem}") from None

    def publish(self, message: Message) -> bool:
        """QoS 0 leaves now or never. QoS 1 waits for the broker, in a bounded queue."""
        if message.qos == 0 and not self.connected:
            return False
        sent = self._client.publish(message.topic, message.payload, message.qos, message.retain)
        self._write()
        return sent.rc == MQTTErrorCode.MQTT_ERR_SUCCESS and self.connected

    def subscribe(self, subscriptions: Iterable[str]) -> None:
        """Replace the subscriptions, leaving those that stay undisturbed."""
        old, self._subscriptions = self._subscriptions, dict.fromkeys(subscriptions)
        if self._socket and self._client.is_connected():
            for removed in _packets([topic for topic in old if topic not in self._subscriptions]):
                self._client.unsubscribe(removed)
            self._ask_for([topic for topic in self._subscriptions if topic not in old])
            self._write()

    def read_again(self, topics: list[str]) -> None:
        """A broker answers a repeated subscription with what it retains (MQTT 3.1.1, 3.8.4)."""
        if self.connected:
            self._ask_for(topics)
            self._write()

    def stop_gathering(self) -> None:
        """Delivers what has gathered now, for a caller who is about to be busy."""
        if self._next_read:
            self._next_read.cancel()
            self._read()

    def _ask_for(self, subscriptions: list[str]) -> None:
        for some in _packets(subscriptions):
            self._client.subscribe([(topic, 0) for topic in some])

    async def _stay_connected(self) -> None:
        backoff, reported = 0.25, ""
        while True:
            started = time.monotonic()
            try:
                await self._converse()
            except (OSError, UnicodeError) as error:
                self.problem = str(error)
            if self.problem != reported:
                log.warning("broker_unavailable", problem=self.problem)
            lasted = time.monotonic() - started > LONGEST_BACKOFF_S * 2
            backoff = 0.25 if lasted else min(backoff * 2, LONGEST_BACKOFF_S)
            reported = "" if lasted else self.problem
            await asyncio.sleep(backoff)

    async def _converse(self) -> None:
        # paho's connect blocks, on DNS and on the TLS handshake.
        broker = self._broker
        await asyncio.to_thread(self._client.connect, broker.host, broker.port, KEEPALIVE_S)
        self._socket = self._client.socket()
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if hasattr(socket, "TCP_USER_TIMEOUT"):
            # Or the kernel would go on retransmitting an unlock for minutes.
            deadline_ms = int(UNLOCK_DEADLINE_S * 1000)
            self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, deadline_ms)
        self._client.discard_read_ahead()
        self._closed.clear()
        self.problem = "it closed the connection; check `tls` and the port"
        self._loop.add_reader(self._socket, self._read)
        self._write()
        while self._socket:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._closed.wait(), 1.0)
            self._client.loop_misc()
            self._write()

    def _read(self) -> None:
        now, thick = time.monotonic(), False
        if more := self._client.read_some():
            thick, self._last_came = now - self._last_came < 2 * self._gather_s, now
        while more and self._socket and time.monotonic() - now < READ_FOR_S:
            more = self._client.read_some()
        if self._socket:
            self._plan_next_read(more, thick)
            self._write()

    def _plan_next_read(self, more: bool, thick: bool) -> None:
        watching = self._next_read is None
        if more:  # the selector cannot see what has been read ahead
            self._next_read = self._loop.call_soon(self._read)
        elif thick:
            self._next_read = self._loop.call_later(self._gather_s, self._read)
        else:
            self._next_read = None
        if watching and self._next_read:
            self._loop.remove_reader(self._socket)
        elif not (watching or self._next_read):
            self._loop.add_reader(self._socket, self._read)

    def _write(self) -> None:
        if self._socket and self._client.want_write():
            self._client.loop_write()
            if self._socket and self._client.want_write():
                self._loop.add_writer(self._socket, self._write)
            elif self._socket:
                self._loop.remove_writer(self._socket)

    def _on_connect(self, client: Client, _: Any, flags: Any, code: ReasonCode, __: Any) -> None:
        if code.is_failure:
            self.problem = f"it refused the login ({code})"
        elif self._subscriptions:
            self._ask_for(list(self._subscriptions))
        else:
            self._set_up(True)

    def _on_subscribe(self, *_: Any) -> None:
        self._set_up(True)

    def _on_socket_close(self, client: Client, _: Any, closed: Any) -> None:
        if closed is self._socket:
            self._drop()

    def _drop(self) -> None:
        if self._socket:
            self._loop.remove_reader(self._socket)
            self._loop.remove_writer(self._socket)
            if self._next_read:
                self._next_read.cancel()
            self._socket = self._next_read = None
            self._closed.set()
            self._set_up(False)

    def _set_up(self, up: bool) -> None:
        if up != self.connected:
            if up:
                self._up.set()
                self.problem = "the connection was lost"
            else:
                self._up.clear()
            # Later, since paho holds locks during its callbacks.
            self._loop.call_soon(lambda: self._on_change(up))

    def _deliver(self, client: Client, _: Any, message: MQTTMessage) -> None:
        try:
            self._on_message(Message(message.topic, bytes(message.payload), message.retain))
        except Exception:
            # Raised into paho, this would leave the packet half handled.
            log.exception("message_handler_failed")
