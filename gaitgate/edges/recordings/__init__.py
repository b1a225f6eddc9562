"""The one reader of recorded motion."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gaitgate.edges.motion.series import EMPTY, Series, to_samples
from gaitgate.errors import GaitgateError
from gaitgate.recognition.samples import Samples


@dataclass(frozen=True, slots=True)
class Recording:
    parts: list[Samples]


def read_recording(path: Path) -> Recording:
    samples = read_walk(path)
    edges = [0, *(np.flatnonzero(np.diff(samples.t) > 2) + 1), len(samples)]
    return Recording([samples[a:b] for a, b in zip(edges, edges[1:], strict=False)])  # noqa: RUF007


def read_walk(path: Path) -> Samples:
    try:
        if path.suffix == ".npz":
            with np.load(path) as file:
                rows = np.column_stack([file[key] for key in ("t", "acc", "gyr") if key in file])
        else:
            rows = np.loadtxt(path, delimiter=",", skiprows=1, ndmin=2)
    except (OSError, ValueError) as error:
        raise GaitgateError(f"{path}: {error}") from None
    rows = rows.astype(np.float64)
    gyr = Series(rows[:, 0], rows[:, 4:7]).ordered() if rows.shape[1] > 6 else EMPTY
    return to_samples(Series(rows[:, 0], rows[:, 1:4]).ordered(), gyr)
