"""Knows a walk that has been sent before, by the wobbles that no true walk repeats.

The fingerprint is one byte, five times a second: the area between the acceleration and itself a
quarter of a second later. Turning the phone leaves that alone, scaling only scales it, and no walk
can be rebuilt from it.
"""

from zlib import crc32

import numpy as np

from gaitgate.recognition.windows import RATE, WINDOW, Doubles, Floats

MOST_BYTES = 4000  # for each phone: its last 13 minutes of walking
SAME = 0.085  # a mismatch below this share of the signal is a match
MATCHES = 2  # that name a replay. One keeps the gate shut, but a very even walker has it by chance
DOUBTFUL = 0.2  # below this, the verdict waits a second; a copy with hard jolts can come to 0.18
# Seconds, once a walk has been cleared. Each phone has its own, or after a restart they would all
# be checked in the same second, and hold up the gates.
CHECK_EVERY = range(21, 31)

SPAN = WINDOW + RATE  # grid points that a check looks at: two windows, a second apart

_STEP = 10  # grid points between bytes
_LAG = 6  # grid points either side
_MARGIN = 11  # grid points that the lag and the smoothing need
_LENGTH = (SPAN - 2 * _MARGIN) // _STEP  # in bytes
_PHASES = 30  # a replay's grid may fall anywhere between two bytes
_FINALISTS = 64  # places that a search at every third phase passes on to one at every phase
_LEVELS = 16  # for each m/s²


def _smoother(points: Doubles, length: int) -> Floats:
    """From a signal of `length` to its smoothed values at `points`."""
    weights = np.exp(-0.5 * ((np.arange(length)[:, None] - points) / 2) ** 2)
    weights[weights < 1e-6] = 0  # denormal numbers are slow
    return np.asarray(weights / weights.sum(axis=0), np.float32)


_EITHER_SIDE = np.array([[-_LAG], [_LAG]], float)
_POINTS = np.arange(WINDOW - _MARGIN, _MARGIN - 1, -_STEP)[::-1]
_STORED = _smoother((_POINTS + _EITHER_SIDE).ravel(), WINDOW)
# A replay is read at every phase, from the stretch of grid around each of its bytes.
_STRETCH = _STEP + 2 * _MARGIN
_AROUND = _STEP * np.arange(_LENGTH)[:, None] + np.arange(_STRETCH)
_PHASE_POINTS = _MARGIN + np.arange(_PHASES) * _STEP / _PHASES
_FINE = _smoother((_PHASE_POINTS + _EITHER_SIDE).ravel(), _STRETCH)
_RAMP = np.linspace(-1, 1, _LENGTH)
_ONES = np.ones((1, _LENGTH), np.float32)
_NEVER_SINGULAR = 1e-9 * np.eye(3)


def _areas(acc: Floats, smoother: Floats) -> Floats:
    """(row, point) of (row, axis, time)."""
    smooth = (acc.reshape(-1, len(smoother)) @ smoother).reshape(len(acc), 3, 2, -1)
    squares = (smooth * smooth).sum(axis=1)
    product = (smooth[:, :, 0] * smooth[:, :, 1]).sum(axis=1)
    squared: Floats = squares[:, 0] * squares[:, 1] - product * product
    return np.sqrt(np.maximum(squared, 0))


def fingerprints(windows: Floats) -> list[bytes]:
    if not len(windows):
        return []
    levels = np.minimum(np.sqrt(_areas(windows, _STORED)) * _LEVELS + 0.5, 255)
    data, size = levels.astype(np.uint8).tobytes(), levels.shape[1]
    return [data[start : start + size] for start in range(0, len(data), size)]


def mismatch(seen: bytes | bytearray, acc: Floats) -> float:
    """How far (3, SPAN) is from the likest stretch of `seen`: 0 to 1."""
    places = len(seen) - _LENGTH + 1
    if places < 1:
        return 1.0
    fine = _areas(acc[:, _AROUND].transpose(1, 0, 2), _FINE).T
    fine = fine - fine.sum(axis=1, keepdims=True) / _LENGTH
    fine /= np.sqrt((fine * fine).sum(axis=1, keepdims=True)) + 1e-6
    past = np.frombuffer(seen, np.uint8).astype(np.float32) ** 2
    stretches = np.ndarray((_LENGTH, places), np.float32, past, strides=(4, 4)).copy()
    rough = np.concatenate([fine[1::3], _ONES]) @ stretches
    spreads = np.einsum("ij,ij->j", stretches, stretches) - rough[-1] ** 2 / _LENGTH
    sizes = np.sqrt(np.maximum(spreads, 1e4))  # a flat stretch is like nothing
    near = (-rough[:-1].max(axis=0) / sizes).argpartition(min(_FINALISTS, places - 1))[:_FINALISTS]
    finalists = (stretches[:, near] - rough[-1, near] / _LENGTH) / sizes[near]
    phase, place = divmod(int((fine @ finalists).argmax()), len(near))
    # What is left of the timing error, and a clock that runs a little fast, are fitted away.
    slope = fine[min(phase + 1, _PHASES - 1)] - fine[max(phase - 1, 0)]
    terms = np.array([fine[phase], slope, slope * _RAMP])
    overlap = terms @ finalists[:, place]
    explained = overlap @ np.linalg.solve(terms @ terms.T + _NEVER_SINGULAR, overlap)
    return float(np.sqrt(max(1 - explained, 0)))


class ReplayWatch:
    """Checks one stream against its phone's past, and adds to that past."""

    __slots__ = (
        "_admitted",
        "_every",
        "_filled",
        "_joined",
        "_wait",
        "_walk",
        "doubtful",
        "matches",
        "replayed",
    )

    def __init__(self, phone: str) -> None:
        self._every = CHECK_EVERY[crc32(phone.encode()) % len(CHECK_EVERY)]
        self.replayed = self.doubtful = False
        self._walk = -1
        self._filled = False  # the second before had a window
        self._joined = False  # the newest bytes are those of the second before
        self._admitted = False
        self._wait = 0
        self.matches = 0  # in the current or the just-ended walk

    def is_due(self, filled: bool, walk: int | None, owner: bool) -> bool:
        """Takes every second. `walk` is None between walks; `owner` means about to be admitted."""
        both_filled, self._filled = self._filled and filled, filled
        if walk != self._walk:
            self._walk = -1 if walk is None else walk
            self.replayed = self.doubtful = self._admitted = False
            self._wait = 0
            if walk is not None:
                self.matches = 0
        if walk is None or self.replayed or not both_filled:
            return False
        self._wait -= 1
        return self._wait <= 0 or (owner and not self._admitted)

    def check(self, seen: bytearray, acc: Floats, owner: bool) -> None:
        found = mismatch(seen, acc)
        self.matches += found < SAME
        self.replayed = self.matches >= MATCHES
        self.doubtful = found < DOUBTFUL or self.matches > 0
        self._admitted = owner
        self._wait = 0 if self.doubtful else self._every

    def remember(self, seen: bytearray, fingerprint: bytes | None) -> None:
        """Takes every second, last; None for one that is not worth its room."""
        if fingerprint:
            seen += fingerprint[-RATE // _STEP :] if self._joined else fingerprint
            del seen[:-MOST_BYTES]
        self._joined = bool(fingerprint)
