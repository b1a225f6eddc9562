"""Keeps one process watching each camera, so that no video can slow or crash the daemon."""

import asyncio
import sys
import time
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing, suppress
from subprocess import DEVNULL, PIPE

import structlog
from msgspec import DecodeError, json

from gaitgate.core.actions import Action, Alert, AlertKind
from gaitgate.core.events import CameraReport
from gaitgate.edges.cameras import CameraSettings
from gaitgate.errors import GaitgateError

STUCK_AFTER_S = 30.0
LEAVE_WITHIN_S = 2.0
RETRY_S = (1.0, 30.0)  # at first, and at most

log = structlog.get_logger()


class Camera:
    def __init__(self, gate: str, settings: CameraSettings) -> None:
        self._gate, self._settings = gate, settings
        self._orders: asyncio.StreamWriter | None = None

    async def run(
        self, tell: Callable[[CameraReport], None], watchers: list[Callable[[Action], None]]
    ) -> None:
        """Joins the `watchers` of actions meanwhile, to take snapshots."""
        watchers.append(self._on_action)
        try:
            await self._keep_watching(tell)
        finally:
            watchers.remove(self._on_action)

    async def _keep_watching(self, tell: Callable[[CameraReport], None]) -> None:
        wait_s, watching = RETRY_S[0], False
        while True:
            async with aclosing(self._reports()) as reports:
                async for report in reports:
                    if not (report.problem or watching):
                        log.info("camera_watching", gate=self._gate)
                        wait_s = RETRY_S[0]
                    watching = not report.problem
                    tell(report)
            await asyncio.sleep(wait_s)
            wait_s = min(2 * wait_s, RETRY_S[1])

    async def probe(self) -> str:
        async with aclosing(self._reports()) as reports:
            if problem := (await anext(reports)).problem:
                raise GaitgateError(problem)
        return "its pictures can be used"

    def _on_action(self, action: Action) -> None:
        kinds = AlertKind.RELAY, AlertKind.TAILGATING
        ours = action.gate == self._gate
        if ours and self._orders and isinstance(action, Alert) and action.kind in kinds:
            self._orders.write(f"{action.kind}\n".encode())

    def _failure(self, problem: str) -> CameraReport:
        return CameraReport(self._gate, time.monotonic(), problem=problem)

    async def _reports(self) -> AsyncGenerator[CameraReport]:
        """From one process. The last always names a problem."""
        command = "-P", "-m", f"{__package__}.camera_process", self._gate
        try:
            # Whatever a decoder prints may quote the stream's password.
            process = await asyncio.create_subprocess_exec(
                *(sys.executable, *command, self._settings.model_dump_json()),
                stdin=PIPE,
                stdout=PIPE,
                stderr=DEVNULL,
                start_new_session=True,
            )
        except OSError as error:
            yield self._failure(f"its process cannot be started: {error.strerror}")
            return
        assert process.stdin and process.stdout
        self._orders, problem = process.stdin, None
        try:
            with suppress(TimeoutError):
                while line := await asyncio.wait_for(process.stdout.readline(), STUCK_AFTER_S):
                    try:
                        said = json.decode(line, type=CameraReport | str)
                    except DecodeError:
                        continue  # OpenCV logs to standard output, if the environment asks it to
                    if isinstance(said, str):
                        log.warning("snapshot_not_saved", gate=self._gate, problem=said)
                    else:
                        problem = said.problem
                        yield said
            if not problem:
                yield self._failure("its process has stopped")
        finally:
            self._orders = None
            process.stdin.close()  # its sign to leave
            try:
                await asyncio.wait_for(process.wait(), LEAVE_WITHIN_S)
            except TimeoutError:
                process.kill()
                await process.wait()
