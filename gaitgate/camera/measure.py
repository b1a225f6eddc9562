"""The whole pipeline, for a recording: frames in, the gait of every pass out."""

from collections.abc import Iterable, Iterator

from gaitgate.camera.background import scenes
from gaitgate.camera.gait import Gait, measure_gait
from gaitgate.camera.ground import Ground
from gaitgate.camera.passes import find_passes
from gaitgate.camera.silhouettes import Silhouette, find_silhouettes
from gaitgate.camera.tracks import Tracker
from gaitgate.camera.video import Frame


def measure(frames: Iterable[Frame], ground: Ground | None = None) -> list[Gait]:
    tracker, found = Tracker(), list[Gait]()
    for scene in scenes(frames, look_ahead=True):
        if ground:
            ground.check(scene.frame)
        for track in tracker.add(scene.frame.t, find_silhouettes(scene)):
            found += gaits_of(track, scene.frame, ground)
    for unfinished in tracker.tracks.values():
        found += gaits_of(unfinished, scene.frame, ground)
    return sorted(without_shadows(found), key=lambda gait: gait.start_s)


def gaits_of(track: list[Silhouette], frame: Frame, ground: Ground | None) -> Iterator[Gait]:
    for seen in find_passes(track, frame.grey.shape):
        if gait := measure_gait(seen, frame, ground):
            yield gait


def without_shadows(gaits: list[Gait]) -> list[Gait]:
    """A shadow walks too: in step with its owner, and with a much softer outline."""

    def follows(shadow: Gait, body: Gait) -> bool:
        return (
            body.start_s < (shadow.start_s + shadow.end_s) / 2 < body.end_s
            and abs(shadow.cadence / body.cadence - 1) < 0.1
            and shadow.sharpness < 0.4 * body.sharpness
        )

    return [gait for gait in gaits if not any(follows(gait, other) for other in gaits)]
