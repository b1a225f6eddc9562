"""The small interface behind which scorers are interchangeable."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Protocol

import numpy as np

from gaitgate.recognition.evidence import Manner, Template, Verdict
from gaitgate.recognition.scorers.crowds import Crowds
from gaitgate.recognition.walking import Strides
from gaitgate.recognition.windows import Floats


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
    def decide(self, score: float, manner: Manner, share: float) -> Verdict:
        """The verdict that lets at most `share` of thieves in."""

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

    def template(self, embeddings: Floats, seconds: float) -> Template:
        return Template(self.model, self.profile(embeddings).astype("<f2").tobytes(), seconds)

    def read(self, templates: Iterable[Template]) -> Floats:
        """The profiles in those templates that this model made."""
        own = [t.data for t in templates if t.model == self.model]
        sizes = 2 * self.width, 2 * (self.width + self.gyroscope_width)
        own = [data for data in own if len(data) in sizes]
        size = max(map(len, own), default=sizes[0])
        halves = np.frombuffer(b"".join([data.ljust(size, b"\0") for data in own]), "<f2")
        return halves.reshape(len(own), size // 2).astype(np.float32)
