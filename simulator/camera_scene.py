"""A scenario's cameras: rendered video, through the real pipeline or served as a stream."""

import asyncio
import math
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, suppress
from itertools import count, takewhile

import numpy as np
from aiohttp import web

from gaitgate.camera import cv2
from gaitgate.camera.video import Picture, to_frame
from gaitgate.camera.watch import Watch
from gaitgate.core.events import CameraReport
from gaitgate.edges.cameras import CameraSettings
from gaitgate.edges.files import write_private
from gaitgate.edges.motion.footfalls import step_times
from gaitgate.edges.recordings import read_walk
from gaitgate.errors import GaitgateError

from .camera_view import View
from .camera_walker import Walker
from .scenario import Figure, Scenario
from .script import excerpt

RATE_HZ = 15
GATE_AT = np.array([1.5, 4.2])
HEADING = -35.0
STRIDE_M = 1.4


class GateScene:
    """A camera above a gate, which people walk up to from the far left."""

    def __init__(self, scenario: Scenario, gate: str, settings: CameraSettings) -> None:
        self._gate, self._settings = gate, settings
        self._view = View((320, 240), above_m=2.8, aim_m=7, focal=0.7)
        self._walkers = [_walker(figure) for figure in scenario.in_view if figure.toward == gate]
        self._lost_at = scenario.cameras_lost.get(gate, math.inf)

    def picture(self, t: float) -> Picture:
        return self._view.picture(self._walkers, t)

    def reports(self, start: float) -> Iterator[CameraReport]:
        times = takewhile(lambda t: t < self._lost_at, (n / RATE_HZ for n in count()))
        frames = (to_frame(start + t, self.picture(t)) for t in times)
        yield from Watch(self._gate, self._settings.zone).reports(frames)
        yield CameraReport(self._gate, start + self._lost_at, problem="the stream was dropped")

    @asynccontextmanager
    async def streamed(self, elapsed: Callable[[], float]) -> AsyncIterator[None]:
        """As Motion JPEG on loopback, at an address that is written where the daemon will look."""

        async def stream(request: web.Request) -> web.StreamResponse:
            if elapsed() >= self._lost_at:
                raise web.HTTPServiceUnavailable
            reply = web.StreamResponse(
                headers={"Content-Type": "multipart/x-mixed-replace;boundary=x"}
            )
            await reply.prepare(request)
            with suppress(ConnectionError):
                while (t := elapsed()) < self._lost_at:
                    jpeg = cv2.imencode(".jpg", self.picture(t))[1].tobytes()
                    head = f"--x\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}\r\n\r\n"
                    await reply.write(head.encode() + jpeg + b"\r\n")
                    await asyncio.sleep(1 / RATE_HZ)
            return reply

        app = web.Application()
        app.router.add_get("/", stream)
        runner = web.AppRunner(app, shutdown_timeout=0.1)
        await runner.setup()
        try:
            await web.TCPSite(runner, "127.0.0.1", 0).start()
            write_private(self._settings.url_file, f"http://127.0.0.1:{runner.addresses[0][1]}/")
            yield
        finally:
            await runner.cleanup()


def _walker(figure: Figure) -> Walker:
    steps = np.array(step_times(excerpt(read_walk(figure.recording), figure)))
    if len(steps) < 2:
        raise GaitgateError(f"{figure.recording}: nobody walks in this part of it")
    metres = (len(steps) - 1) * STRIDE_M / 2 + figure.short_m
    x, y = GATE_AT - metres * np.array([np.cos(np.radians(HEADING)), np.sin(np.radians(HEADING))])
    return Walker(steps, (x, y), HEADING, STRIDE_M)
