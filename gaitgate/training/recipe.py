"""Everything that decides what `gaitgate train` makes."""

from collections.abc import Callable
from dataclasses import dataclass

Report = Callable[[str], None]  # takes lines of progress


@dataclass(frozen=True, slots=True)
class Recipe:
    scorer: str = "embedding"
    size: int = 1024  # of the embedding
    loss: str = "none"
    filter: str = "none"
    cutoff_hz: float = 5.0
    epochs: int = 20
    steps: int = 100  # in an epoch
    patience: int = 5
    folds: int = 5
    seed: int = 0
