"""Watches one camera for the daemon: reports go out as JSON lines, and alerts' kinds come in."""

import os
import sys
import time
from collections.abc import Callable
from threading import Thread

from msgspec import json

from gaitgate.core.events import CameraReport
from gaitgate.edges.cameras import CameraSettings
from gaitgate.errors import GaitgateError


def _say(said: CameraReport | str) -> None:
    os.write(sys.stdout.fileno(), json.encode(said) + b"\n")


def _watch(gate: str, settings: CameraSettings) -> None:
    # Here, so that a missing OpenCV is reported like any other failure.
    from gaitgate.camera.snapshots import save_snapshot
    from gaitgate.camera.video import read_stream
    from gaitgate.camera.watch import Watch

    watch = Watch(gate, settings.zone)

    def on_alert(kind: str) -> None:
        if settings.snapshots and watch.telling:
            save_snapshot(settings.snapshots, gate, kind, watch.telling)

    Thread(target=_listen, args=[on_alert], daemon=True).start()
    for report in watch.reports(read_stream(settings.url())):
        _say(report)


def _listen(on_alert: Callable[[str], None]) -> None:
    for line in sys.stdin:
        try:
            on_alert(line.strip())
        except OSError as error:
            _say(str(error))
    os._exit(0)  # the daemon has gone


if __name__ == "__main__":
    try:
        _watch(sys.argv[1], CameraSettings.model_validate_json(sys.argv[2]))
    except GaitgateError as error:
        _say(CameraReport(sys.argv[1], time.monotonic(), problem=str(error)))
    os._exit(1)  # without waiting for the threads
