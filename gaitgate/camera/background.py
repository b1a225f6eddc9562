"""The empty scene: a running median of recent frames, which follows daylight and camera sway."""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import cv2
import numpy as np

from gaitgate.camera.video import Frame, Picture

SAMPLE_EVERY_S = 0.3
# A median loses whoever covers a pixel for half its span, as a walker coming straight on may.
SPAN_S = 48.0
AHEAD_S = 12.0
SAMPLES = 17  # in the median; a swaying camera gets the nearest, which span only 5 s
STEADY_PIXELS = 1.5
SWAY_COLUMNS = 160
DARK = 20  # added before taking logarithms, or noise in the shade would look like contrast

LOGARITHM = np.log(np.arange(256, dtype=np.float32) + DARK)


class Scene(NamedTuple):
    frame: Frame
    empty: Picture  # the background, as this frame would show it
    sway: complex  # how far the scene has slid in the picture, as x + iy pixels


Placed = tuple[Frame, complex]  # with its sway


def scenes(frames: Iterable[Frame], look_ahead: bool) -> Iterator[Scene]:
    """Looking ahead gives even the first frame a background. A live camera cannot wait."""
    renewed = -np.inf
    for (frame, slid), samples in _with_samples(frames, AHEAD_S * look_ahead):
        if frame.t - renewed >= SAMPLE_EVERY_S:
            renewed, empty_at = frame.t, slid
            chosen = _choose(samples, frame.t)
            empty = _median([_shifted(sample.grey, slid - at) for sample, at in chosen])
        yield Scene(frame, _shifted(empty, slid - empty_at), slid)


def _with_samples(
    frames: Iterable[Frame], delay_s: float
) -> Iterator[tuple[Placed, deque[Placed]]]:
    sway, waiting = _Sway(), deque[Placed]()
    samples = deque[Placed](maxlen=round(SPAN_S / SAMPLE_EVERY_S))
    for frame in frames:
        due = not samples or frame.t - samples[-1][0].t >= SAMPLE_EVERY_S
        waiting.append((frame, sway.follow(frame.grey, renew=due)))
        if due:
            samples.append(waiting[-1])
        while waiting and waiting[0][0].t <= frame.t - delay_s:
            yield waiting.popleft(), samples
    yield from ((placed, samples) for placed in waiting)


def _choose(samples: deque[Placed], t: float) -> list[Placed]:
    if max(abs(slid - samples[0][1]) for _, slid in samples) > STEADY_PIXELS:
        return sorted(samples, key=lambda sample: abs(sample[0].t - t))[:SAMPLES]
    return [samples[n] for n in np.linspace(0, len(samples) - 1, SAMPLES).round().astype(int)]


def _median(pictures: list[Picture]) -> Picture:
    """Found bit by bit, which for bytes is many times quicker than np.median's sorting."""
    stack, median = np.array(pictures), np.zeros_like(pictures[0])
    for bit in np.uint8(128) >> np.arange(8, dtype=np.uint8):
        above = (stack >= median + bit).view(np.uint8).sum(axis=0, dtype=np.uint8)
        median += bit * (above > len(stack) // 2)
    return median


def _shifted(picture: Picture, by: complex) -> Picture:
    if abs(by) < 0.1:
        return picture
    move = np.array([[1, 0, by.real], [0, 1, by.imag]])
    return cv2.warpAffine(picture, move, picture.shape[::-1], borderMode=cv2.BORDER_REPLICATE)


class _Sway:
    """Lucas-Kanade on the whole picture's fine detail, leaving out whatever moves by itself."""

    def __init__(self) -> None:
        self._key: Picture | None = None
        self._key_at = self._at = 0j

    def follow(self, grey: Picture, renew: bool) -> complex:
        shrink = max(grey.shape[1] // SWAY_COLUMNS, 1)
        small = cv2.resize(grey, None, fx=1 / shrink, fy=1 / shrink, interpolation=cv2.INTER_AREA)
        light = cv2.LUT(small, LOGARITHM)
        detail = cv2.GaussianBlur(light, (5, 5), 1) - cv2.blur(light, (9, 9))
        if self._key is not None:
            slid = (self._at - self._key_at) / shrink
            for _ in range(2):
                slid += self._step(_shifted(detail, -slid) - self._key)
            self._at = self._key_at + slid * shrink
        if renew:
            self._key, self._key_at = detail, self._at
            along = [cv2.Sobel(detail, -1, *axis, scale=1 / 8) for axis in ((1, 0), (0, 1))]
            self._slopes = np.array(along).reshape(2, -1)
        return self._at

    def _step(self, residue: Picture) -> complex:
        misfit = cv2.blur(np.abs(residue), (9, 9))
        still = misfit < 3 * np.median(misfit[::4, ::4]) + 1e-3
        still[:4] = still[-4:] = still[:, :4] = still[:, -4:] = False
        slopes = self._slopes * still.ravel()
        # The added diagonal holds the answer at zero where a blank wall says nothing.
        normal = slopes @ slopes.T + np.eye(2) * residue.size * 1e-7
        return complex(*np.linalg.solve(normal, -slopes @ residue.ravel()))
