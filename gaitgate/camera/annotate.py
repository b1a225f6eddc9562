"""Pictures for checking by eye: what was measured, and where a calibration puts the ground."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import cv2
import numpy as np

from gaitgate.camera.gait import Gait
from gaitgate.camera.ground import Ground
from gaitgate.camera.video import Frame, Picture
from gaitgate.errors import GaitgateError

COLUMNS = 640
MOST_PASSES, ABREAST = 24, 2
GRID_LINES = 60
ORANGE, WHITE = (0, 140, 255), (255, 255, 255)


def draw_passes(frames: Iterable[Frame], gaits: Sequence[Gait]) -> Picture:
    """One panel for each pass, with the walker shown and boxed at every step that was counted."""
    gaits = gaits[:MOST_PASSES]
    poses = [{seen.t: seen for seen in gait.poses} for gait in gaits]
    exposures: dict[int, Picture] = {}
    for frame in frames:
        for number, wanted in enumerate(poses):
            if seen := wanted.get(frame.t):
                box = np.s_[seen.top : seen.bottom, seen.left : seen.right]
                exposures.setdefault(number, frame.grey.copy())[box] = frame.grey[box]
        if frame.t >= max(gait.end_s for gait in gaits):
            break
    panels = []
    for number, gait in enumerate(gaits):
        panel, scale = _enlarged(exposures[number])
        for seen in gait.poses:
            corners = np.rint(scale * np.array([(seen.left, seen.top), (seen.right, seen.bottom)]))
            first, last = corners.astype(int).tolist()
            cv2.rectangle(panel, first, last, ORANGE)
        panel = cv2.copyMakeBorder(panel, 0, 28, 0, 2, cv2.BORDER_CONSTANT)
        cv2.putText(panel, gait.summary(), (6, len(panel) - 9), 0, 0.45, WHITE, 1, cv2.LINE_AA)
        panels.append(panel)
    panels += [np.zeros_like(panels[0])] * (-len(panels) % min(ABREAST, len(panels)))
    return np.vstack([np.hstack(panels[n : n + ABREAST]) for n in range(0, len(panels), ABREAST)])


def draw_ground(frame: Frame, ground: Ground) -> Picture:
    """A grid of one-metre squares around the known points, which are ringed."""
    panel, _ = _enlarged(frame.grey)
    centre = np.array(panel.shape[1::-1]) / 2

    def pixels(places: Picture) -> list[list[int]]:
        seen = (ground.to_picture(places) * COLUMNS + centre).clip(-1e4, 1e4)
        return list(seen.round().astype(int).tolist())

    (left, near), (right, far) = ground.known.min(axis=0), ground.known.max(axis=0)
    lines = [((x, near), (x, far)) for x in np.arange(left, right + 0.01)[:GRID_LINES]]
    lines += [((left, y), (right, y)) for y in np.arange(near, far + 0.01)[:GRID_LINES]]
    for line in lines:
        start, end = pixels(np.array(line))
        cv2.line(panel, start, end, WHITE, 1, cv2.LINE_AA)
    for number, (x, y) in enumerate(pixels(ground.known), 1):
        cv2.circle(panel, (x, y), 6, ORANGE, 2, cv2.LINE_AA)
        cv2.putText(panel, str(number), (x + 9, y - 6), 0, 0.5, ORANGE, 1, cv2.LINE_AA)
    return panel


def save_picture(path: Path, picture: Picture) -> None:
    if path.suffix.lower() not in (".png", ".jpg", ".jpeg"):
        raise GaitgateError(f"{path}: a picture's name must end in .png or .jpg")
    path.write_bytes(cv2.imencode(path.suffix, picture)[1].tobytes())


def _enlarged(grey: Picture) -> tuple[Picture, float]:
    scale = COLUMNS / grey.shape[1]
    return cv2.cvtColor(cv2.resize(grey, None, fx=scale, fy=scale), cv2.COLOR_GRAY2BGR), scale
