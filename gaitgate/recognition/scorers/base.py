"""The small interface behind which scorers are interchangeable."""

from abc import ABC, abstractmethod
from collections.abc import Iterable

import numpy as np

from gaitgate.recognition.evidence import Template, Verdict
from gaitgate.recognition.walking import Strides
from gaitgate.recognition.windows import Floats


class Scorer(ABC):
    name: str
    model: str  # recorded in templates, which no other model can read
    width: int  # numbers in a profile

    @abstractmethod
    def embed(self, strides: Strides) -> Floats:
        """One row for each window."""

    @abstractmethod
    def summarise(self, embeddings: Floats, weights: Floats) -> Floats:
        """What `score` needs to know of a walk, whoever it is compared with."""

    def profile(self, embeddings: Floats, weights: Floats) -> Floats:
        """What is kept of an owner's walk."""
        return self.summarise(embeddings, weights)

    @abstractmethod
    def score(self, profiles: Floats, summary: Floats, seconds: float) -> float:
        """Higher is more like the owner, who has one row in `profiles` for each template."""

    @abstractmethod
    def decide(self, score: float, seconds: float, steadiness: float, share: float) -> Verdict:
        """The verdict that lets at most `share` of thieves in."""

    def rows_since_change(self, embeddings: Floats, weights: Floats) -> int | None:
        """If the gait has just changed, how many of the newest rows belong to the new one."""
        return None

    def template(self, embeddings: Floats, weights: Floats, seconds: float) -> Template:
        data = self.profile(embeddings, weights).astype("<f4").tobytes()
        return Template(self.model, data, seconds)

    def read(self, templates: Iterable[Template]) -> Floats:
        """The profiles in those templates that this model made."""
        size = 4 * self.width
        own = [t.data for t in templates if t.model == self.model and len(t.data) == size]
        return np.frombuffer(b"".join(own), "<f4").reshape(-1, self.width)
