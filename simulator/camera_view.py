"""Films walkers with a pinhole camera: paved ground, soft shadows and sensor noise."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from gaitgate.camera import cv2
from gaitgate.camera.ground import Calibration, GroundPoint
from gaitgate.camera.video import Picture
from gaitgate.edges.motion.series import Doubles

from .camera_walker import UP, Limb, Walker

FINER = 4  # figures are drawn this much larger and shrunk, for true edges
NOISE = 2.0


class View:
    """The camera stands over the origin, and looks along the y axis at the ground `aim_m` away."""

    def __init__(
        self, size: tuple[int, int], above_m: float, aim_m: float, focal: float = 0.9, seed: int = 0
    ) -> None:
        self.size, self._aim_m = size, aim_m
        self._focal = focal * size[0]
        self._eye = above_m * UP
        ahead = np.array([0, aim_m, -above_m]) / np.hypot(aim_m, above_m)
        self._axes = np.array([(1, 0, 0), np.cross(ahead, (1, 0, 0)), ahead])
        self._random = np.random.default_rng(seed)
        coarse, fine = (self._random.normal(0, 7, (n, n)) for n in (12, 120))
        self._empty = (150 + cv2.resize(coarse, size) + cv2.resize(fine, size)).astype(np.float32)
        self._noise = self._random.normal(0, NOISE, (2 * size[1], size[0])).astype(np.float32)

    def project(self, points: Doubles) -> tuple[Doubles, Doubles]:
        """Pixels, with whole numbers at their centres, and pixels a metre."""
        seen = (points - self._eye) @ self._axes.T
        scale = self._focal / seen[..., 2]
        return seen[..., :2] * scale[..., None] + (np.array(self.size) - 1) / 2, scale

    def calibration(self) -> Calibration:
        """From six marks on the ground."""
        marks = np.array([(x, y, 0) for x in (-0.25, 0.25) for y in (0.7, 1, 1.5)]) * self._aim_m
        points = [
            GroundPoint(pixel_x=pixel[0], pixel_y=pixel[1], ground_x=mark[0], ground_y=mark[1])
            for pixel, mark in zip(self.project(marks)[0], marks, strict=True)
        ]
        return Calibration(width=self.size[0], height=self.size[1], points=points)

    def picture(self, walkers: Iterable[Walker], t: float) -> Picture:
        picture = self._empty.copy()
        figures = [walker.limbs(t) for walker in walkers if t >= walker.steps[0]]
        for limbs in sorted(figures, key=lambda limbs: -limbs[0][0][1]):
            self._draw(picture, limbs)
        first = self._random.integers(self.size[1])
        return np.asarray(cv2.convertScaleAbs(picture + self._noise[first : first + self.size[1]]))

    def film(
        self, walkers: Sequence[Walker], seconds: float, rate_hz: float = 25
    ) -> Iterator[tuple[float, Picture]]:
        times = np.arange(0, seconds, 1 / rate_hz).tolist()
        return ((t, self.picture(walkers, t)) for t in times)

    def save(self, path: Path, walkers: Sequence[Walker], seconds: float) -> Path:
        """As MPEG-4, at 25 frames a second."""
        writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), 25, self.size, False)
        for _, picture in self.film(walkers, seconds):
            writer.write(picture)
        writer.release()
        return path

    def _draw(self, picture: Picture, limbs: list[Limb]) -> None:
        limbs = sorted(limbs, key=lambda limb: -(limb[0][1] + limb[1][1]))
        ends = np.array([limb[:2] for limb in limbs])
        pixels, scales = self.project(ends)
        margin = 0.5 * scales.mean()
        low, high = pixels.min(axis=(0, 1)) - margin, pixels.max(axis=(0, 1)) + margin
        left, top = low.clip(0).astype(int)
        right, bottom = high.clip(max=self.size).astype(int)
        if scales.min() <= 0 or left >= right or top >= bottom:
            return
        patch = picture[top:bottom, left:right]
        x, y = self.project(ends.mean(axis=(0, 1)) * (1, 1, 0))[0]
        rows, columns = np.ogrid[top:bottom, left:right]
        patch *= 1 - 0.25 * np.exp(
            -((columns - x) ** 2 + 4 * (rows - y) ** 2) / (0.6 * margin) ** 2
        )
        layer = np.zeros(((bottom - top) * FINER, (right - left) * FINER, 2), np.uint8)
        fine = np.rint((pixels - (left, top) + 0.5) * FINER - 0.5).astype(int).tolist()
        for (a, b), scale, (*_, radius, grey) in zip(fine, scales.mean(axis=1), limbs, strict=True):
            cv2.line(layer, a, b, (grey, 255), max(round(2 * radius * scale * FINER) - 1, 1))
        greys, cover = cv2.split(cv2.resize(layer, patch.shape[::-1], interpolation=cv2.INTER_AREA))
        patch[:] = patch * (1 - cover / np.float32(255)) + greys
