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
    width: int  # numbers in an embedding, and in a profile
    change = -1.0  # the latest strides are another gait, if less like the earlier ones than this

    @abstractmethod
    def embed(self, strides: Strides) -> Floats:
        """One row for each window. A walk is summed up by the direction of its rows' sum."""

    @abstractmethod
    def profile(self, embeddings: Floats) -> Floats:
        """What is kept of an owner's walk."""

    @abstractmethod
    def score(self, profiles: Floats, summary: Floats, seconds: float, steadiness: float) -> float:
        """Higher is more like the owner, who has one row in `profiles` for each template."""

    @abstractmethod
    def decide(self, score: float, seconds: float, steadiness: float, share: float) -> Verdict:
        """The verdict that lets at most `share` of thieves in."""

    def template(self, embeddings: Floats, seconds: float) -> Template:
        return Template(self.model, self.profile(embeddings).astype("<f2").tobytes(), seconds)

    def read(self, templates: Iterable[Template]) -> Floats:
        """The profiles in those templates that this model made."""
        size = 2 * self.width
        own = [t.data for t in templates if t.model == self.model and len(t.data) == size]
        return np.frombuffer(b"".join(own), "<f2").reshape(-1, self.width).astype(np.float32)
