"""The ground plane: from pixels to metres, fitted to points whose place is known."""

from itertools import combinations
from pathlib import Path
from typing import Annotated

import cv2
import numpy as np
from pydantic import Field

from gaitgate.camera.video import Frame
from gaitgate.core.settings import Settings
from gaitgate.edges.files import load_yaml
from gaitgate.edges.motion.series import Doubles
from gaitgate.errors import GaitgateError

MOST_POINTS = 100
WORST_MISFIT = 0.015  # of the picture's width
Side = Annotated[int, Field(gt=0)]


class GroundPoint(Settings):
    pixel_x: float
    pixel_y: float
    ground_x: Annotated[float, Field(ge=-1e7, le=1e7)]  # metres
    ground_y: Annotated[float, Field(ge=-1e7, le=1e7)]


class Calibration(Settings):
    width: Side
    height: Side
    points: Annotated[list[GroundPoint], Field(max_length=MOST_POINTS)]


class Ground:
    """Places in the picture are in picture widths from its centre, whatever its resolution."""

    def __init__(self, calibration: Calibration) -> None:
        width, height, points = calibration.width, calibration.height, calibration.points
        if len(points) < 4:
            raise GaitgateError(f"a calibration takes four or more points, not {len(points)}")
        for number, point in enumerate(points, 1):
            if not (0 <= point.pixel_x <= width and 0 <= point.pixel_y <= height):
                raise GaitgateError(f"point {number} lies outside the {width}x{height} picture")
        self._shape = width / height
        pixels = np.array([(p.pixel_x, p.pixel_y) for p in points])
        seen = (pixels + 0.5 - (width / 2, height / 2)) / width
        self.known = np.array([(p.ground_x, p.ground_y) for p in points])
        self.known -= self.known.mean(axis=0)
        if not (_spread_out(seen) and _spread_out(self.known)):
            raise GaitgateError("four of the points must span an area, with no three in a line")
        self._to_picture = np.asarray(cv2.findHomography(self.known, seen)[0], np.float64)
        misfit = np.linalg.norm(self.to_picture(self.known) - seen, axis=1)
        depths = np.c_[self.known, np.ones(len(points))] @ self._to_picture[2]
        if misfit.max() > WORST_MISFIT or depths.min() <= 0:
            raise GaitgateError(
                "the points do not fit one flat ground; check for a slip or for swapped rows"
                + f", starting with point {misfit.argmax() + 1}" * (len(points) > 5)
            )
        # Four points always fit, so they cannot show their own error.
        spare = 2 * len(points) - 8
        misses = ((self.to_ground(seen) - self.known) ** 2).sum()
        self.error_m = float(np.sqrt(misses / spare)) if spare else None
        self._upward = self._find_upward()

    def check(self, frame: Frame) -> None:
        rows, columns = frame.grey.shape
        if abs(columns / rows / self._shape - 1) > 0.02:
            raise GaitgateError("the calibration was made for a picture of another shape")

    def to_picture(self, places: Doubles) -> Doubles:
        return np.asarray(cv2.perspectiveTransform(places[None], self._to_picture)[0])

    def to_ground(self, seen: Doubles) -> Doubles:
        return np.asarray(cv2.perspectiveTransform(seen[None], np.linalg.inv(self._to_picture))[0])

    def heights(self, places: Doubles, top_y: Doubles) -> Doubles | None:
        """In metres, of upright things on these places that reach these levels in the picture."""
        if self._upward is None:
            return None
        _, y, depth = self._to_picture @ np.c_[places, np.ones(len(places))].T
        return np.asarray(abs((top_y * depth - y) / (self._upward[1] - top_y * self._upward[2])))

    def _find_upward(self) -> Doubles | None:
        """The image of a metre's rise. Square pixels and a square ground fix the focal length."""
        a, b = self._to_picture[:, 0], self._to_picture[:, 1]
        flat = np.array([2 * a[:2] @ b[:2], a[:2] @ a[:2] - b[:2] @ b[:2]])
        deep = np.array([2 * a[2] * b[2], a[2] ** 2 - b[2] ** 2])
        focal = np.sqrt(max(-(flat @ deep) / (deep @ deep + 1e-30), 0))
        if not 0.2 < focal < 10:
            return None
        lens = np.array([focal, focal, 1])
        return np.asarray(lens * np.cross(a / lens, b / lens) / np.linalg.norm(a / lens))


def load_ground(path: Path) -> Ground:
    calibration = load_yaml(path, Calibration)
    try:
        return Ground(calibration)
    except GaitgateError as error:
        raise GaitgateError(f"{path}: {error}") from None


def _spread_out(points: Doubles) -> bool:
    """False if all the points, or all but one, lie in a line or on top of one another."""
    points = np.unique(points, axis=0)
    rests = (np.array(rest) for rest in combinations(points, len(points) - 1))
    centred = (rest - rest.mean(axis=0) for rest in rests)
    extents = map(np.linalg.svdvals, centred)
    return len(points) >= 4 and all(narrow > 0.005 * long for long, narrow in extents)
