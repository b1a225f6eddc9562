"""The small interface behind which scorers are interchangeable."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Protocol

import numpy as np

from gaitgate.recognition.evidence import Manner, Template
from gaitgate.recognition.scorers import pooling
from gaitgate.recognition.scorers.crowds import Crowds
from gaitgate.recognition.scorers.stairs import MOSTLY_STAIRS, Stairs
from gaitgate.recognition.walking import Strides
from gaitgate.recognition.windows import Floats

UNKNOWN_LEVEL = 3  # oddness for each unit of climb by which a template passes MOSTLY_STAIRS


class Made(Protocol):
    """A template, or what is listed of one."""

    @property
    def model(self) -> str: ...


class Scorer(ABC):
    name: str
    model: str  # recorded in templates, which no other model can read
    width: int  # numbers in an embedding and in a profile
    gyroscope_width = 0  # numbers that may follow those, from a phone that sends its gyroscope
    favours_steady = True  # a window counts for more, the more regular its strides
    may_pass_windows = False  # every other one, once a walk has settled
    crowds: Crowds | None = None
    stairs: Stairs | None = None
    change = -1.0  # the latest strides are another gait, if less like the earlier ones than this

    @abstractmethod
    def embed(self, strides: Strides) -> Floats:
        """One row for each window. A walk is summed up by the direction of its rows' sum."""

    @abstractmethod
    def profile(self, embeddings: Floats) -> Floats:
        """What is kept of an owner's walk."""

    @abstractmethod
    def score(self, profiles: Floats, summary: Floats, manner: Manner) -> float:
        """Higher is more like the owner, who has one row in `profiles` for each template."""

    @abstractmethod
    def admits(self, score: float, manner: Manner, share: float) -> bool:
        """By a threshold that lets at most `share` of thieves in."""

    @abstractmethod
    def accuses(self, score: float, manner: Manner, oddness: float = 0) -> bool:
        """`score` is that of the outlines."""

    def suspects(self, score: float) -> bool:
        """Whether a walk, on the whole, speaks enough against its walker to be accused at all."""
        return score <= 0

    def outlines(self, embeddings: Floats) -> Floats:
        """What an accusation goes by, of a summary or of some profiles."""
        return embeddings

    def guard(self, profiles: Floats) -> list[Floats]:
        """Other versions of the profiles, each of which a walk must match as well.

        Without its stairs, a profile gains on walks that lean the other way. So the version before
        that stays too, or one guard could undo the other.
        """
        versions = [profiles]
        for shared in (self.crowds, self.stairs):
            if shared:
                guarded = np.array([shared.without(profile) for profile in versions[-1]])
                if not np.array_equal(guarded, versions[-1]):
                    versions.append(guarded)
        return versions[1:]

    def oddness(self, summary: Floats) -> float:
        """How much there is about a walk that would make its owner seem a stranger."""
        odd = self.crowds.oddness(summary) if self.crowds else 0
        return odd + (float(self.stairs.climb(summary)) if self.stairs else 0)

    def own_oddness(self, profiles: Floats) -> float:
        """Likewise of an owner's templates, of which one sound and level one is enough."""
        fit = [p for p in profiles if not (self.crowds and self.crowds.unfit(p))]
        climbs = (float(self.stairs.climb(p)) if self.stairs else 0 for p in fit)
        return max(min(climbs, default=math.inf) - MOSTLY_STAIRS, 0) * UNKNOWN_LEVEL

    def suspicion(self, profiles: Floats, past: Floats, windows: float) -> float:
        """What a walk must score beyond the usual, after so many windows that summed to `past`."""
        return 0

    def suited_to(self, templates: Iterable[Made]) -> Scorer:
        """The scorer that should judge the owner of these templates."""
        return self

    def usable[M: Made](self, templates: Sequence[M]) -> list[M]:
        """Those of one owner's templates that count."""
        model = self.suited_to(templates).model
        return [template for template in templates if template.model == model]

    def template(self, walks: list[Floats], seconds: float) -> Template:
        """From the embeddings of one recording or several."""
        profile = self.profile(np.concatenate(walks))
        if self.crowds:  # then people in general lean no way, as `pooling` assumes
            profile = profile * pooling.allowance([walk[:, : self.width] for walk in walks])
        return Template(self.model, profile.astype("<f2").tobytes(), seconds)

    def read(self, templates: Iterable[Template]) -> Floats:
        """The profiles in those templates that this model made."""
        own = [t.data for t in templates if t.model == self.model]
        sizes = 2 * self.width, 2 * (self.width + self.gyroscope_width)
        own = [data for data in own if len(data) in sizes]
        size = max(map(len, own), default=sizes[0])
        halves = np.frombuffer(b"".join([data.ljust(size, b"\0") for data in own]), "<f2")
        return halves.reshape(len(own), size // 2).astype(np.float32)
