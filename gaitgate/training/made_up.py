"""Makes up new people, each blended stride by stride from three real ones.

A network that is shown two hundred people learns those. One that never meets the same person twice
has to learn what sets any two apart.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gaitgate.recognition.walking import Strides
from gaitgate.recognition.windows import RATE, WINDOW, Floats, Indices
from gaitgate.training.augment import DAMPING, GAIN, PACE, TILT, TREBLE, turned
from gaitgate.training.corpus import Corpus

UNCHANGED = 0.1  # of the people, who are left as they really are
BLENDED = 0.85  # the chance that each of the two others has a part in someone
# Standard deviations: between made-up people, and between two days of one.
FILTER, DAY_FILTER = 0.125, 0.06  # of the gain and the phase in each band
LOUDNESS = 0.075
OWN_PACE = 0.07
WARP, DAY_WARP = 0.006, 0.002  # of a stride, by which its parts come early or late
TURN, DAY_TURN = 0.1, 0.12  # radians about the thigh
DAY, DAYS_DIFFER = 1.8, 0.3  # times the usual change in a day, and the deviation of that factor
SIDEWAYS_SHARE = 0.06  # of days

BANDS = 8
HARMONICS = 6  # by which strides are aligned
SHIFTS = 64  # that are tried, within a stride

_TIMES = ((np.arange(WINDOW) - (WINDOW - 1) / 2) / RATE).astype(np.float32)
_HZ = np.fft.rfftfreq(WINDOW, 1 / RATE)
_TO_HZ = np.array(
    [np.interp(np.sqrt(_HZ), np.linspace(0, 3.6, BANDS), band) for band in np.eye(BANDS)], "f4"
)
_SHARPENING = -2 * np.log(np.sinc(_HZ / RATE)).astype("f4")  # undoes reading between two samples


@dataclass(frozen=True, slots=True)
class Pairs:
    """Two windows of each of some people, as on two days: first everyone's one, then the other."""

    strides: Strides
    real: Indices  # who each person is, or -1 if made up
    slow: NDArray[np.bool_]  # whose phone is


class MadeUp:
    def __init__(self, corpus: Corpus, windows: Floats, people: Indices) -> None:
        """`windows` are the corpus's, in the pocket's frame and all facing the same way."""
        self._period = corpus.strides.period
        self._samples = np.ascontiguousarray(windows.transpose(0, 2, 1)).reshape(-1, 3)
        weights = np.zeros(len(corpus.names))
        weights[people] = corpus.weights[people]
        major = weights == weights.max()
        self._chances = weights / weights.sum(), major / major.sum()
        self._phase = _phases(windows, self._period, major[corpus.person])
        # By person and phone, and then from the most ragged window to the steadiest.
        group = 2 * corpus.person + corpus.copied
        self._order = np.lexsort([corpus.strides.regularity, group])
        self._bounds = group[self._order].searchsorted(np.arange(2 * len(corpus.names) + 1))

    def draw(self, count: int, rng: np.random.Generator) -> Pairs:
        made_up, slow = rng.random(count) > UNCHANGED, np.arange(count) % 2 == 1
        day = DAY * np.exp(DAYS_DIFFER * rng.normal(-DAYS_DIFFER / 2, size=2 * count))

        def own(*shape: int) -> Floats:
            drawn = (rng.normal(size=(*shape[::-1], count)) * made_up).T
            return np.concatenate([drawn, drawn], dtype=np.float32)

        def today(*shape: int) -> Floats:
            return (rng.normal(size=(*shape[::-1], 2 * count)) * day).T.astype(np.float32)

        people = [rng.choice(len(p), count, p=p) for p in (*self._chances, self._chances[1])]
        steadiness = rng.random(2 * count) ** 1.2  # ragged walks have more to teach
        first, *others = (self._row(np.tile(2 * some + slow, 2), steadiness) for some in people)

        quicker = PACE * today(1)
        period = self._period[first, None] / np.exp(OWN_PACE * own(1) + quicker)
        phase = _TIMES / period + rng.random((2 * count, 1), np.float32) - 0.5
        warps = WARP * own(3, 2) + DAY_WARP * today(3, 2)
        turns = 2 * np.pi * phase
        for n in range(3):
            waves = np.sin((n + 1) * turns), np.cos((n + 1) * turns)
            phase += (warps[:, n, :1] * waves[0] + warps[:, n, 1:] * waves[1]) / (n + 1)

        spectra = self._spectra(first, phase)
        for n, rows in enumerate(others):
            odds = 2 * (own(3, 1) + own(1, 1) / 2 + own(3, BANDS) @ _TO_HZ) - n
            blended = np.tile(made_up & (rng.random(count) < BLENDED), 2)[:, None, None]
            part = (blended & (_HZ > 0)) / (1 + np.exp(-odds))
            # Two people's mean would be duller than either.
            spectra += part * (self._spectra(rows, phase) - spectra)
            spectra *= (part**2 + (1 - part) ** 2) ** -0.3

        gain = FILTER * own(3, BANDS) + LOUDNESS * (own(1, BANDS) + own(1, 1))
        gain += DAY_FILTER * today(3, BANDS) + GAIN * today(1, 1) + quicker[:, None]
        gain = gain @ _TO_HZ + (DAMPING * today(1, 1) * TREBLE).clip(max=1.5) + _SHARPENING
        lag = (FILTER * (own(3, BANDS) + own(1, BANDS)) + DAY_FILTER * today(3, BANDS)) @ _TO_HZ
        spectra[:, :, 1:] *= (np.exp(gain) * (np.cos(lag) + 1j * np.sin(lag)))[:, :, 1:]
        acc = np.fft.irfft(spectra, norm="ortho")

        sideways = rng.uniform(-np.pi / 2, np.pi / 2, 2 * count).astype(np.float32)
        sideways *= rng.random(2 * count) < SIDEWAYS_SHARE
        acc = turned(acc, acc, TURN * own() + DAY_TURN * today() + sideways) + TILT * today(3, 1)
        # Back to a phone's axes, of which the third is the screen's.
        strides = Strides(np.roll(acc, 1, axis=1), period[:, 0], steadiness.astype(np.float32))
        return Pairs(strides, np.where(made_up, -1, people[0]), slow)

    def _row(self, group: Indices, steadiness: NDArray[np.float64]) -> Indices:
        start, end = self._bounds[group], self._bounds[group + 1]
        # A person whose slow copy holds no walking has the last of their own windows drawn.
        place = np.minimum(start + (steadiness * (end - start)).astype(int), end - 1)
        return np.asarray(self._order[place])

    def _spectra(self, rows: Indices, phase: Floats) -> NDArray[np.complex64]:
        """Of windows read at these phases. Beyond a window's end, its last stride is repeated."""
        stride, half = RATE * self._period[rows, None], np.float32((WINDOW - 1.01) / 2)
        at = (phase + self._phase[rows, None]) * stride
        at += half - np.sign(at) * stride * np.ceil(np.maximum(np.abs(at) - half, 0) / stride)
        before = np.floor(at.clip(0, WINDOW - 2))
        place = before.astype(np.intp) + WINDOW * rows[:, None]
        left, right = (self._samples.take(place + n, axis=0).transpose(0, 2, 1) for n in (0, 1))
        between = np.ascontiguousarray(right - left) * (at - before)[:, None]
        return np.fft.rfft(between + left, norm="ortho")  # under a norm, in single precision


def _phases(windows: Floats, period: Floats, usual: NDArray[np.bool_]) -> Floats:
    """The strides from each window's middle to one moment of the gait, the same for everyone."""
    multiples, taper = np.arange(1, HARMONICS + 1), np.hanning(WINDOW)
    waves = np.array(
        [
            (window - window.mean(axis=1, keepdims=True))
            * taper
            @ np.exp(-2j * np.pi * np.outer(_TIMES / stride, multiples))
            for window, stride in zip(windows, period, strict=True)
        ]
    )
    waves *= (np.abs(waves) + 1e-3) ** -0.4
    shifts = np.arange(SHIFTS) / SHIFTS - 0.5
    shifting = np.exp(2j * np.pi * np.outer(shifts, multiples))
    common = waves[usual][0]
    for _ in range(8):
        best = ((waves * common.conj()).sum(axis=1) @ shifting.T).real.argmax(axis=1)
        common = (waves * shifting[best, None])[usual].mean(axis=0)
    return np.asarray(shifts[best], np.float32)
