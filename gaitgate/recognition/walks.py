"""Follows one phone from second to second: where its walks begin and end, and what they show."""

from dataclasses import dataclass

import numpy as np

from gaitgate.recognition.evidence import Evidence, Template, Verdict
from gaitgate.recognition.scorers.base import Scorer
from gaitgate.recognition.walking import find_strides, is_moving
from gaitgate.recognition.windows import GRID, Floats, Tick, stack

HOLD = 3  # seconds that a verdict outlasts the last step, as someone halts at a gate
MEMORY = 30  # windows of a walk that count; older ones are dropped
OVERLAP = -float(GRID[0]) - 1  # a walk of n windows lasts n + OVERLAP seconds

REASONS = {
    Verdict.LEGITIMATE: "walks like the owner",
    Verdict.COUNTERFEIT: "does not walk like the owner",
    Verdict.UNDECIDED: "not sure yet whose walk this is",
}


@dataclass(slots=True)
class Second:
    """A tick, and what its window holds."""

    tick: Tick
    moving: bool = False
    embedding: Floats | None = None  # only if walking
    regularity: float = 0.0


def examine(scorer: Scorer, ticks: list[Tick]) -> list[Second]:
    """Finds and embeds the walking in one batch, whichever phones the ticks come from."""
    seconds = [Second(tick) for tick in ticks]
    filled = [second for second in seconds if second.tick.window is not None]
    if filled:
        windows = stack(ticks)
        for second, moving in zip(filled, is_moving(windows).tolist(), strict=True):
            second.moving = moving
        rows, strides = find_strides(windows)
        found = zip(rows, scorer.embed(strides), strides.regularity.tolist(), strict=True)
        for row, embedding, regularity in found:
            filled[row].embedding, filled[row].regularity = embedding, regularity
    return seconds


def weigh(regularity: Floats) -> Floats:
    return regularity


@dataclass(frozen=True, slots=True)
class Moment:
    """The state of a walk, before it is compared with anyone."""

    at: float
    walk: int
    idle: str | None  # why there is no walk to judge
    summary: Floats | None  # of the current walk, or else of the last one
    seconds: float
    steadiness: float


class WalkFollower:
    """Earlier evidence stops counting at a stop, a gap or a change of gait."""

    def __init__(self, scorer: Scorer, walk: int = 0) -> None:
        self.walk = walk
        self._scorer = scorer
        self._embeddings: Floats | None = None  # of the current or the just-ended walk
        self._regularity: Floats = np.empty(0, np.float32)
        self._summary: Floats | None = None
        self._steadiness = 0.0
        self._open = False
        self._halted = False
        self._since_step = 0

    @property
    def seconds(self) -> float:
        return 0.0 if self._embeddings is None else len(self._embeddings) + OVERLAP

    def template(self) -> Template | None:
        if self._embeddings is None:
            return None
        return self._scorer.template(self._embeddings, weigh(self._regularity), self.seconds)

    def follow(self, second: Second) -> Moment:
        tick = second.tick
        if second.embedding is not None:
            self._extend(second.embedding, second.regularity)
        else:
            self._since_step += 1
            self._halted |= not second.moving
            if tick.window is None or self._since_step > HOLD:
                self._end()
        idle = None if self._open else _why_idle(second)
        return Moment(tick.at, self.walk, idle, self._summary, self.seconds, self._steadiness)

    def _end(self) -> None:
        self.walk += self._open
        self._open = False

    def _extend(self, embedding: Floats, regularity: float) -> None:
        if self._halted:
            self._end()
        embeddings, regularities = embedding[None].copy(), np.array([regularity], np.float32)
        if self._open and self._embeddings is not None:
            embeddings = np.concatenate([self._embeddings[1 - MEMORY :], embeddings])
            regularities = np.concatenate([self._regularity[1 - MEMORY :], regularities])
            if kept := self._scorer.rows_since_change(embeddings, weigh(regularities)):
                embeddings, regularities = embeddings[-kept:], regularities[-kept:]
                self.walk += 1
        self._embeddings, self._regularity = embeddings, regularities
        self._summary = self._scorer.summarise(embeddings, weigh(regularities))
        self._steadiness = float(regularities.sum()) / len(regularities)
        self._open, self._halted, self._since_step = True, False, 0


def _why_idle(second: Second) -> str:
    if second.tick.sparse:
        return "too few samples a second; the phone must send at least 20"
    if second.tick.window is None:
        return "too little motion data so far"
    return "moving, but not walking" if second.moving else "not walking"


class Owner:
    """A phone's templates, ready to be compared with its walks."""

    __slots__ = ("_enrolled", "_profiles", "_scorer")

    def __init__(self, scorer: Scorer, templates: list[Template]) -> None:
        self._scorer = scorer
        self._profiles = scorer.read(templates)
        self._enrolled = bool(templates)

    def judge(self, phone: str, moment: Moment, thief_share: float) -> Evidence:
        score, verdict, reason = None, Verdict.UNDECIDED, moment.idle
        if not len(self._profiles):
            reason = (
                "enrolled with another model; enrol again" if self._enrolled else "not enrolled"
            )
        elif moment.summary is not None:
            score = self._scorer.score(self._profiles, moment.summary, moment.seconds)
            if not moment.idle:
                verdict = self._scorer.decide(score, moment.seconds, moment.steadiness, thief_share)
        return Evidence(
            phone,
            moment.at,
            moment.walk,
            not moment.idle,
            verdict,
            reason or REASONS[verdict],
            score,
            moment.seconds,
        )
