"""What every handler shares: the daemon, the store, and JSON in and out."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from queue import Empty, SimpleQueue
from typing import Any, Concatenate

import msgspec
from aiohttp import web

from gaitgate.edges.config import Config
from gaitgate.edges.mosquitto import sync_logins
from gaitgate.edges.store.store import Store
from gaitgate.edges.web.daemon import Daemon
from gaitgate.edges.web.pace import Pace
from gaitgate.errors import GaitgateError

MOST_JSON_BYTES = 200_000
BODY_WITHIN_S = 60
THREADS = 4


class Refusal(GaitgateError):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class Body(msgspec.Struct, forbid_unknown_fields=True):
    """A misspelt field, such as an expiry, is an error and never passed over."""


class Site:
    """Has threads and connections of its own, so that no page queues before an unlock's write."""

    def __init__(self, daemon: Daemon) -> None:
        self.daemon = daemon
        self.reception = daemon.reception
        self.bulk = asyncio.Lock()  # imports and exports take one thread between them
        self.pace = Pace()
        self.reception.on_action(self.pace.stir)
        self._threads = ThreadPoolExecutor(THREADS, "web")
        self._idle: SimpleQueue[Store] = SimpleQueue()

    @property
    def config(self) -> Config:
        return self.reception.config

    async def run[**Arguments, Result](
        self,
        work: Callable[Concatenate[Store, Arguments], Result],
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Result:
        def with_a_store() -> Result:
            try:
                store = self._idle.get_nowait()
            except Empty:
                store = Store(self.config.store)
            try:
                return work(store, *args, **kwargs)
            finally:
                self._idle.put(store)

        return await asyncio.wrap_future(self._threads.submit(with_a_store))

    async def sync_logins(self) -> None:
        try:
            await self.run(lambda store: sync_logins(self.config, store))
        except OSError as error:
            advice = "that is saved, but Mosquitto's files are out of date; an admin must run"
            raise Refusal(500, f"{advice} `gaitgate login sync`: {error.strerror}") from error

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)
        while not self._idle.empty():
            self._idle.get().close()


SITE = web.AppKey("site", Site)


async def read[Result](request: web.Request, shape: type[Result]) -> Result:
    if request.content_type != "application/json":
        raise Refusal(415, "send JSON, as application/json")
    try:
        return msgspec.json.decode(await read_bytes(request, MOST_JSON_BYTES), type=shape)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise GaitgateError(f"cannot read the request: {error}") from None


async def read_bytes(request: web.Request, most: int) -> bytes:
    data = bytearray()
    try:
        async with asyncio.timeout(BODY_WITHIN_S):
            while chunk := await request.content.readany():
                data += chunk
                if len(data) > most:
                    raise Refusal(413, f"the request is over the limit of {most:,} bytes")
    except TimeoutError:
        raise Refusal(408, f"the request took over {BODY_WITHIN_S} s to arrive") from None
    except web.RequestPayloadError:
        raise Refusal(400, "the request is not encoded as its headers say") from None
    return bytes(data)


def encode(value: object) -> bytes:
    return msgspec.json.encode(value, enc_hook=float)  # NumPy's floats


def reply(value: Any = None, status: int = 200) -> web.Response:
    body = encode({} if value is None else value)
    return web.Response(body=body, status=status, content_type="application/json")


def number(text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) <= 18):
        raise GaitgateError(f"{text[:30]!r} is not the number of an entry")
    return int(text)
