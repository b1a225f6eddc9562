"""The pipeline for a gate: who is stepping in view, twice a second, without looking ahead."""

from collections.abc import Iterable, Iterator

import numpy as np

from gaitgate.camera.background import scenes
from gaitgate.camera.gait import Gait
from gaitgate.camera.measure import gaits_of, without_shadows
from gaitgate.camera.silhouettes import Silhouette, find_silhouettes
from gaitgate.camera.tracks import Tracker
from gaitgate.camera.video import LEAST_RATE_HZ, Frame
from gaitgate.core.events import CameraReport
from gaitgate.edges.cameras import Zone

REPORT_EVERY_S = 0.5
SETTLE_S = 3.0  # for a background to form
RECENT_S = 7.0
MOVED_WITHIN_S, MOVED_HEIGHTS = 3.0, 0.3
MOST_WALKERS = 8  # the tallest are measured, and the rest only noted
BLANK = 2.0  # grey levels of spread; a covered lens shows less
TELLING_FOR_S = 15.0


class Watch:
    def __init__(self, gate: str, zone: Zone) -> None:
        self._gate, self._zone = gate, zone
        self._tracker = Tracker()
        self._crowd = 0
        self.telling: Frame | None = None  # the latest of the most crowded recent frames

    def reports(self, frames: Iterable[Frame]) -> Iterator[CameraReport]:
        due, times = np.inf, list[float]()
        for scene in scenes(frames, look_ahead=False):
            frame, seen = scene.frame, find_silhouettes(scene)
            self._tracker.add(frame.t, seen)
            kept = self.telling
            if not kept or len(seen) >= self._crowd or frame.t - kept.t > TELLING_FOR_S:
                self.telling, self._crowd = frame, len(seen)
            times = [t for t in times if frame.t - t < SETTLE_S] + [frame.t]
            due = min(due, frame.t + SETTLE_S)
            if frame.t >= due:
                due = frame.t + REPORT_EVERY_S
                yield self._report(frame, len(times) / SETTLE_S)

    def _report(self, frame: Frame, rate_hz: float) -> CameraReport:
        if frame.grey[::4, ::4].std() < BLANK:
            return CameraReport(self._gate, frame.t, problem="the picture is blank")
        if rate_hz < LEAST_RATE_HZ - 1:  # frames of a camera at just that rate arrive unevenly
            problem = f"under {LEAST_RATE_HZ} frames a second are getting through"
            return CameraReport(self._gate, frame.t, problem=problem)
        tracks = [
            (number, recent)
            for number, track in self._tracker.tracks.items()
            for recent in [[s for s in track if frame.t - s.t < RECENT_S]]
            if any(self._in_zone(s, frame) for s in recent)
        ]
        tracks.sort(key=lambda track: -track[1][-1].height)
        gaits: dict[int, Gait] = {}
        for number, recent in tracks[:MOST_WALKERS]:
            if passes := [gait for gait in gaits_of(recent, frame, None) if gait.steps]:
                gaits[number] = passes[-1]
        bodies = without_shadows(list(gaits.values()))
        walkers = {number: gait.steps for number, gait in gaits.items() if gait in bodies}
        uncounted = sum(
            _has_moved(recent, gaits[number].end_s + 1 if number in gaits else 0, frame.t)
            for number, recent in tracks
        )
        return CameraReport(self._gate, frame.t, walkers, uncounted)

    def _in_zone(self, seen: Silhouette, frame: Frame) -> bool:
        left, top, right, bottom = self._zone
        rows, columns = frame.grey.shape
        return bool(
            left <= seen.sole.real / columns <= right and top <= seen.bottom / rows <= bottom
        )


def _has_moved(track: list[Silhouette], since: float, now: float) -> bool:
    lately = [s for s in track if s.t > max(since, now - MOVED_WITHIN_S)]
    return any(abs(s.sole - lately[-1].sole) > MOVED_HEIGHTS * s.height for s in lately)
