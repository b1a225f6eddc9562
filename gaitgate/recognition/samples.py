"""Motion as every source delivers it."""

from dataclasses import dataclass
from hashlib import sha256

import numpy as np
from numpy.typing import NDArray


@dataclass(slots=True)
class Samples:
    """Finite values, at strictly rising times that may be uneven and have gaps."""

    t: NDArray[np.float64]  # (n,) seconds on the phone's own clock
    acc: NDArray[np.float32]  # (n, 3) m/s², with gravity
    gyr: NDArray[np.float32] | None = None  # (n, 3) rad/s

    def __len__(self) -> int:
        return len(self.t)

    def __getitem__(self, rows: slice | NDArray[np.bool_] | NDArray[np.intp]) -> Samples:
        return Samples(self.t[rows], self.acc[rows], None if self.gyr is None else self.gyr[rows])

    def identity(self) -> bytes:
        """The same for copies of a recording, whatever their files are called or packed in."""
        return sha256(self.acc.tobytes() + b"%d" % round(self.t[-1] - self.t[0])).digest()
