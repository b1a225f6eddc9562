"""What recognition tells the rest of the program."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

THIEF_SHARE = 0.01  # of thieves that may get in, unless the settings say otherwise


class Verdict(StrEnum):
    LEGITIMATE = "legitimate"
    COUNTERFEIT = "counterfeit"
    UNDECIDED = "undecided"


class Manner(NamedTuple):
    """What can be said of a walk without knowing whose it should be."""

    seconds: float = 0.0
    steadiness: float = 0.0  # the mean regularity of its strides
    swing: float = 0.0  # the mean, too


@dataclass(slots=True)  # not frozen, which would make each three times as dear to build
class Evidence:
    """The state of one phone's current walk."""

    phone: str
    at: float  # time of the newest sample considered
    walk: int  # changes whenever earlier evidence stops counting
    walking: bool  # stays true for a moment after the last step, as someone halts at a gate
    verdict: Verdict
    reason: str
    score: float | None = None  # higher is more like the owner
    seconds: float = 0.0  # of walking behind the score
    replayed: bool = False  # this very walk has been sent before
    resting: bool = False  # there is enough motion data, and it holds no walk

    def again(self, at: float) -> Evidence:
        """The same at a later time; `dataclasses.replace` is ten times as dear."""
        return Evidence(
            self.phone,
            at,
            self.walk,
            self.walking,
            self.verdict,
            self.reason,
            self.score,
            self.seconds,
            self.replayed,
            self.resting,
        )


@dataclass(frozen=True, slots=True)
class Template:
    """An enrolled walk. Only the model that made it can read `data`."""

    model: str
    data: bytes
    seconds: float
