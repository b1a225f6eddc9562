"""The ILC paper's scorer: a Gaussian over the peaks of the phone's x axis.

It learns how the phone sat in the pocket, so it fails once the phone has been put back.
"""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from gaitgate.recognition.evidence import Manner
from gaitgate.recognition.scorers.base import Scorer
from gaitgate.recognition.walking import Strides
from gaitgate.recognition.windows import RATE, Floats

SMOOTHING = 3  # samples in the moving average
PEAK_DEVIATIONS = 2  # the paper's k
LEAST_SECONDS = 5.0
_STEP = 0.125  # m/s² between the heights at which peaks are counted
_HEIGHTS = np.arange(-24, 40, _STEP, dtype=np.float32)


class PeakPdf(Scorer):
    name = "peak-pdf"
    model = "peak-pdf-2"
    width = len(_HEIGHTS)

    def embed(self, strides: Strides) -> Floats:
        """Algorithm 1: counts the newest second's maxima that stand out of the smoothed window."""
        gravity = strides.acc.mean(axis=2)  # iOS negates every axis, so its sign is undone
        upright = np.abs(gravity).argmax(axis=1, keepdims=True)
        sign = np.sign(np.take_along_axis(gravity, upright, 1))
        smooth = sliding_window_view(sign * strides.acc[:, 0], SMOOTHING, axis=1).mean(axis=2)
        floor = smooth.mean(axis=1) + PEAK_DEVIATIONS * smooth.std(axis=1)
        before, middle, after = (smooth[:, -RATE - 2 :][:, n : n + RATE] for n in range(3))
        rows, at = ((middle > floor[:, None]) & (middle > before) & (middle > after)).nonzero()
        counts = np.zeros((len(strides), self.width), np.float32)
        np.add.at(counts, (rows, _HEIGHTS[:-1].searchsorted(middle[rows, at] - _STEP / 2)), 1)
        return counts

    def profile(self, embeddings: Floats) -> Floats:
        """Algorithm 2: the peaks' mean and deviation, and their mean density as the threshold."""
        counts, profile = embeddings.sum(axis=0), np.zeros(self.width, np.float32)
        profile[2] = 1  # without peaks, nobody matches
        if counts.any():
            shares = counts / counts.sum()
            mean = shares @ _HEIGHTS
            deviation = max(math.sqrt(shares @ (_HEIGHTS - mean) ** 2), _STEP)
            bell = np.exp(-0.5 * ((_HEIGHTS - mean) / deviation) ** 2)
            profile[:3] = mean, deviation, shares @ bell / deviation / math.tau**0.5
        return profile

    def score(self, profiles: Floats, summary: Floats, manner: Manner) -> float:
        """Equation 7, less the threshold. The paper leaves "close" open; here it is 1 deviation."""
        mean, deviation, threshold = profiles[:, :3].T
        close = summary @ (np.abs(_HEIGHTS[:, None] - mean) < deviation)
        return float((close / max(summary.sum(), 1e-9) - threshold).max())

    def admits(self, score: float, manner: Manner, share: float) -> bool:
        """The paper's own threshold, which knows nothing of `share`."""
        return manner.seconds >= LEAST_SECONDS and score > 0

    def accuses(self, score: float, manner: Manner, oddness: float = 0) -> bool:
        return manner.seconds >= LEAST_SECONDS and score <= 0
