"""Three-axis readings over time, and the few things that streams and files both do to them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gaitgate.recognition.samples import Samples

G = 9.80665
LARGEST_VALUE = 400.0  # m/s² or rad/s; phones saturate at 32 g or less
LARGEST_TIME = 1e10  # seconds; as Unix time, the year 2286
HOLE = 0.11  # seconds between samples beyond which some are missing, even at 20 Hz

Doubles = NDArray[np.float64]


class Series(NamedTuple):
    t: Doubles  # (n,) seconds
    xyz: Doubles  # (n, 3)

    def where(self, rows: NDArray[np.bool_] | NDArray[np.intp] | slice) -> Series:
        return Series(self.t[rows], self.xyz[rows])

    def plausible(self) -> NDArray[np.bool_]:
        """Which rows are neither absurd nor NaN."""
        values = np.abs(self.xyz) <= LARGEST_VALUE
        return (np.abs(self.t) <= LARGEST_TIME) & values[:, 0] & values[:, 1] & values[:, 2]

    def ordered(self) -> Series:
        """Sorted by time, with the first of each repeated time."""
        return self if rising(self.t) else self.where(np.unique(self.t, return_index=True)[1])

    def at(self, t: Doubles) -> Doubles:
        return np.column_stack([np.interp(t, self.t, axis) for axis in self.xyz.T])

    def covers(self, t: Doubles, widest: float = HOLE) -> NDArray[np.bool_]:
        """Which times lie on a reading, or between two that are close together."""
        edges = np.concatenate([[-np.inf], self.t, [np.inf]])
        after = edges.searchsorted(t)
        return np.asarray((edges[after] == t) | (edges[after] - edges[after - 1] <= widest))

    def magnitudes(self) -> Doubles:
        return np.asarray(np.sqrt(np.einsum("ij,ij->i", self.xyz, self.xyz)))


EMPTY = Series(np.empty(0), np.empty((0, 3)))


def rising(t: Doubles) -> bool:
    return b"\0" not in (t[1:] > t[:-1]).tobytes()  # a third of the cost of .all()


def to_samples(acc: Series, gyr: Series = EMPTY) -> Samples:
    """Keeps the gyroscope only if it ran alongside the accelerometer."""
    turning = None
    if np.array_equal(acc.t, gyr.t):
        turning = gyr.xyz.astype(np.float32)
    elif len(gyr.t) > 1 and len(acc.t) and gyr.covers(acc.t).mean() > 0.75:
        turning = gyr.at(acc.t).astype(np.float32)
    return Samples(acc.t, acc.xyz.astype(np.float32), turning)


def join(pieces: list[Samples]) -> Samples:
    if len(pieces) == 1:
        return pieces[0]
    turning = [piece.gyr for piece in pieces if piece.gyr is not None]
    return Samples(
        np.concatenate([piece.t for piece in pieces]),
        np.concatenate([piece.acc for piece in pieces]),
        np.concatenate(turning) if len(turning) == len(pieces) else None,
    )
