"""Cuts a track into passes: stretches walked at a steady pace, in one direction, in full view."""

from collections.abc import Iterator, Sequence

import numpy as np

from gaitgate.camera.fitting import smooth
from gaitgate.camera.silhouettes import Silhouette

SHORTEST_S = 1.1  # two steps
LONGEST_GAP_S = 0.45
LEAST_SPEED = 0.07  # in the picture, in body heights a second
STEADY_SHARE = 0.85  # of the speed nearby, below which a walker is starting or stopping


def find_passes(track: Sequence[Silhouette], shape: tuple[int, ...]) -> Iterator[list[Silhouette]]:
    """`shape` is the picture's."""
    for seen in _unbroken(_in_full_view(track, shape)):
        t = np.array([s.t for s in seen])
        height, growth = smooth(t, np.array([float(s.height) for s in seen]), 0.4)
        across = smooth(t, np.array([(s.head - s.sway).real for s in seen]), 0.22)[1]
        down = smooth(t, np.array([(s.head - s.sway).imag for s in seen]), 0.4)[1]
        # Coming straight on, the head may stay put while the feet move down the picture.
        velocity = (across + 1j * (down + growth)) / np.maximum(height, 1)
        speed = np.abs(velocity)
        nearby = [np.quantile(speed[abs(t - at) < 1.5], 0.6) for at in t[::5]]
        crossing = np.abs(velocity.real) > 0.3
        share = np.where(crossing, STEADY_SHARE, STEADY_SHARE / 2)
        least = np.interp(t, t[::5], nearby) * share
        steady = np.flatnonzero(speed > np.maximum(least, LEAST_SPEED))
        turns = (velocity[steady[1:]] * velocity[steady[:-1]].conj()).real < 0
        for rows in np.split(steady, np.flatnonzero(turns | (np.diff(t[steady]) > 0.8)) + 1):
            if len(rows) and t[rows[-1]] - t[rows[0]] >= SHORTEST_S:
                yield seen[rows[0] : rows[-1] + 1]


def _in_full_view(track: Sequence[Silhouette], shape: tuple[int, ...]) -> list[Silhouette]:
    """Without the shadows and stray limbs that a track follows once its walker has left."""
    rows, columns = shape
    if track[-1].t - track[0].t < SHORTEST_S:
        return []
    t, height = np.array([(s.t, s.height) for s in track]).T
    usual = np.interp(t, t[::5], [np.quantile(height[abs(t - at) < 1], 0.7) for at in t[::5]])
    sharp = np.quantile([s.sharpness for s in track], 0.75)
    inside = [
        s
        for s, tall in zip(track, usual, strict=True)
        if s.sharpness > sharp / 2
        and s.height > 0.75 * tall
        and 0.06 * tall < s.head.real < columns - 0.06 * tall
    ]
    whole = [s for s in inside if s.top > 0 and s.bottom < rows]
    # A figure that keeps brushing the border is better measured a little short than not at all.
    return inside if len(whole) < 0.8 * len(inside) and not _grows(inside) else whole


def _grows(seen: list[Silhouette]) -> bool:
    short, tall = np.quantile([s.height for s in seen], [0.2, 0.9])
    return bool(tall > 1.25 * short)


def _unbroken(seen: list[Silhouette]) -> Iterator[list[Silhouette]]:
    breaks = np.flatnonzero(np.diff([s.t for s in seen]) > LONGEST_GAP_S) + 1
    for start, end in zip([0, *breaks], [*breaks, len(seen)], strict=True):
        if end - start > 8 and seen[end - 1].t - seen[start].t >= SHORTEST_S:
            yield seen[start:end]
