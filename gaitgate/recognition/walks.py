"""Follows one phone from second to second: where its walks begin and end."""

from collections.abc import Container
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gaitgate.recognition.evidence import Manner, Template
from gaitgate.recognition.replays import fingerprints
from gaitgate.recognition.scorers.base import Scorer
from gaitgate.recognition.scorers.calibration import telling
from gaitgate.recognition.walking import STILL, strides_in_motion, swing
from gaitgate.recognition.windows import GRID, Floats, Ticks

HOLD = 3  # seconds that a verdict outlasts the last step, as someone halts at a gate
FADE = 0.97  # each second, so that about the last half minute of a walk counts
PAST_FADE = 0.98  # likewise, of walks that have ended
LATEST = 3  # windows that are compared with the earlier walk, which they do not overlap
LONGEST = 3600.0  # seconds that a walk is ever said to have lasted
OVERLAP = -float(GRID[0]) - 1  # a walk of n windows lasts n + OVERLAP seconds

_RING = 2 * LATEST
_SETTLED = _RING + 2  # windows, from which on a change of gait is looked for


def _sums(newest: int) -> Floats:
    """Weights that sum a follower's rows in four ways. Next, the oldest joins the earlier ones."""
    ages = [(newest - row) % _RING for row in range(_RING)]
    whole, earlier = [1] * (_RING + 1), [0] * _RING + [1]
    latest = [age < LATEST for age in ages] + [0]
    next_earlier = [age == _RING - 1 for age in ages] + [FADE]
    return np.array([whole, latest, earlier, next_earlier], np.float32)


_SUMS = [_sums(newest) for newest in range(_RING)]


@dataclass(slots=True)
class Second:
    """A tick, and what its window holds."""

    at: float
    filled: bool
    sparse: bool
    moving: bool
    regularity: float | None = None  # only if walking
    embedding: Floats | None = None  # only if walking, and not spared
    swing: float = 0.0  # likewise
    trust: float = 1.0  # under 1 on stairs
    fingerprint: bytes | None = None  # only if moving, and asked for


def examine(
    scorer: Scorer, ticks: Ticks, fingerprinted: bool = False, spared: Container[int] = ()
) -> list[Second]:
    """Finds and embeds the walking in one batch, whichever phones the ticks come from.

    `spared` holds the ticks whose embeddings would not be looked at.
    """
    moves = ticks.filled & (ticks.shaking > STILL)
    columns = ticks.at, ticks.filled, ticks.sparse, moves
    seconds = list(map(Second, *[column.tolist() for column in columns], strict=True))
    if not (moving := [second for second in seconds if second.moving]):
        return seconds
    windows = ticks.windows(moves)
    if fingerprinted:
        for second, fingerprint in zip(moving, fingerprints(windows[:, :3]), strict=True):
            second.fingerprint = fingerprint
    rows, strides = strides_in_motion(windows)
    walking = moves.nonzero()[0][rows].tolist()
    for tick, regularity in zip(walking, strides.regularity.tolist(), strict=True):
        seconds[tick].regularity = regularity
    if wanted := [row for row, tick in enumerate(walking) if tick not in spared]:
        strides = strides[np.array(wanted)]
        embeddings = scorer.embed(strides)
        if scorer.favours_steady:
            embeddings = embeddings * np.sqrt(strides.regularity)[:, None]
        trusts = scorer.stairs.trust(embeddings).tolist() if scorer.stairs else [1] * len(wanted)
        for row, *found in zip(wanted, embeddings, swing(strides).tolist(), trusts, strict=True):
            second = seconds[walking[row]]
            second.embedding, second.swing, second.trust = found
    return seconds


class Past(NamedTuple):
    """A phone's ended walks, summed up. They can count against a new one, but never for it."""

    summary: Floats
    windows: float  # that it is worth: fewer than were walked, if they were ragged or disagree
    at: float

    def weight(self, at: float) -> float:
        """In windows, which fade with time."""
        return float(self.windows * PAST_FADE ** abs(at - self.at))

    def joined(self, newer: Past) -> Past:
        both = self.summary * self.weight(newer.at) + newer.summary * newer.windows
        size = float(np.linalg.norm(both)) + 1e-9
        return Past(np.asarray(both / size, np.float32), size, newer.at)


@dataclass(slots=True)
class Moment:
    """The state of a walk, before it is compared with anyone."""

    at: float
    walk: int
    idle: str | None  # why there is no walk to judge
    summary: Floats | None  # the mean direction of the current walk, or else of the last one
    manner: Manner
    resting: bool
    past: Past | None


class WalkFollower:
    """Earlier evidence stops vouching for the walker at a stop, a gap or a change of gait."""

    def __init__(self, scorer: Scorer, walk: int = 0) -> None:
        self.walk = walk
        self.manner = Manner()  # of the current or the just-ended walk
        # Windows overlap so much that a settled walk loses little by passing over every other.
        self.passes_next = False
        self._scorer = scorer
        self._rows = np.empty((0, 0), np.float32)  # the newest windows, then the sum of the rest
        self._count = 0
        self._trust = 0.0  # the most of any window in this walk
        self._change = scorer.change
        self._passed = False  # the last window was passed over, and the next stands for it too
        self._summary: Floats | None = None
        self._past: Past | None = None
        self._stepped_at = 0.0
        self._open = False
        self._halted = False
        self._since_step = 0

    def template(self) -> Template | None:
        if self._summary is None:
            return None
        return self._scorer.template([self._summary[None]], self.manner.seconds)

    def follow(self, second: Second) -> Moment:
        passing, self.passes_next = self.passes_next, False
        if second.regularity is not None:
            self._stepped_at = second.at
        if second.regularity is not None and passing:
            self._passed = True
            self._lengthen(second.regularity, self.manner.swing)
        elif second.regularity is not None and second.embedding is not None:
            self._extend(second.embedding, second.regularity, second.swing, second.trust)
        else:
            self._since_step += 1
            self._halted |= not second.moving
            if not second.filled or self._since_step > HOLD:
                self._end()
        idle = None if self._open else _why_idle(second)
        resting = not self._open and second.filled
        return Moment(second.at, self.walk, idle, self._summary, self.manner, resting, self._past)

    def _end(self) -> None:
        if not self._open:
            return
        windows = min(self._count, 1 / (1 - FADE)) * telling(self.manner)
        if windows and self._summary is not None:
            ended = Past(self._summary, windows, self._stepped_at)
            self._past = self._past.joined(ended) if self._past else ended
        self.walk += 1
        self._open = False

    def _extend(self, embedding: Floats, regularity: float, swing: float, trust: float) -> None:
        if self._halted:
            self._end()
        if not self._open:
            self._rows = np.zeros((_RING + 1, len(embedding)), np.float32)
            self._count, self._passed, self._trust = 0, False, 0.0
        self._open, self._halted, self._since_step = True, False, 0
        rows, newest = self._rows, self._count % _RING
        # Level steps may outweigh the stairs before them. The reverse would hide a snatch.
        self._trust = max(self._trust, trust)
        weighed = embedding if self._trust == 1 else embedding * self._trust
        if self._passed:
            rows[(newest - 1) % _RING], self._passed = weighed, False
            rows[_RING] = FADE * rows[_RING] + rows[newest]
        rows[newest] = weighed
        self._lengthen(regularity, swing)
        sums = _SUMS[newest].dot(rows)
        rows[_RING] = sums[3]
        whole, latest, earlier, _ = np.vecdot(sums, sums).tolist()
        likeness = float(sums[1].dot(sums[2])) / ((latest * earlier) ** 0.5 + 1e-9)
        if self._count == _SETTLED:
            crowds, change = self._scorer.crowds, self._scorer.change
            self._change = change + (1 - change) * (crowds.shared(sums[0]) if crowds else 0)
        if self._count >= _SETTLED and likeness < self._change:
            self._end()
            self._extend(embedding, regularity, swing, trust)
            return
        self._summary = sums[0] / (whole**0.5 + 1e-9)
        self.passes_next = self._count >= _SETTLED and self._scorer.may_pass_windows

    def _lengthen(self, regularity: float, swing: float) -> None:
        self._count += 1
        weight = max(1 / self._count, 1 - FADE)
        _, steady, swung = self.manner
        self.manner = Manner(
            min(self._count + OVERLAP, LONGEST),
            steady + (regularity - steady) * weight,
            swung + (swing - swung) * weight,
        )


def _why_idle(second: Second) -> str:
    if second.sparse:
        return "too few samples a second; the phone must send at least 20"
    if not second.filled:
        return "too little motion data so far"
    return "moving, but not walking" if second.moving else "not walking"
