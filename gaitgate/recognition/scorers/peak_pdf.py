"""The ILC paper's scorer: a Gaussian over the peaks of the phone's x axis.

It learns how the phone sat in the pocket, so it fails once the phone has been put back.
"""

import math

import numpy as np

from gaitgate.recognition.evidence import Verdict
from gaitgate.recognition.scorers.base import Scorer
from gaitgate.recognition.walking import Strides
from gaitgate.recognition.windows import RATE, Floats

SMOOTHING = 3  # samples in the moving average
PEAK_DEVIATIONS = 2  # the paper's k
LEAST_SECONDS = 5.0


def find_peaks(signal: Floats, smoothing: int = SMOOTHING) -> Floats:
    """Algorithm 1: the local maxima that stand two deviations above the smoothed mean."""
    smooth = np.convolve(signal, np.full(smoothing, 1 / smoothing), "valid").astype(np.float32)
    middle = smooth[1:-1]
    high = middle > smooth.mean() + PEAK_DEVIATIONS * smooth.std()
    return np.asarray(middle[high & (middle > smooth[:-2]) & (middle > smooth[2:])])


class PeakPdf(Scorer):
    name = "peak-pdf"
    model = "peak-pdf-1"
    width = 3

    def embed(self, strides: Strides) -> Floats:
        """The newest second of x, so that a walk's rows join up into its signal."""
        return strides.acc[:, 0, -RATE:]

    def summarise(self, embeddings: Floats, weights: Floats) -> Floats:
        return find_peaks(embeddings.ravel())

    def profile(self, embeddings: Floats, weights: Floats) -> Floats:
        """Algorithm 2: the peaks' mean and deviation, and their mean density as the threshold."""
        peaks = self.summarise(embeddings, weights)
        if not len(peaks):
            return np.array([0, 0, 1], np.float32)  # matches nobody
        mean, deviation = float(peaks.mean()), max(float(peaks.std()), 1e-3)
        density = np.exp(-0.5 * ((peaks - mean) / deviation) ** 2) / deviation / math.tau**0.5
        return np.array([mean, deviation, density.mean()], np.float32)

    def score(self, profiles: Floats, summary: Floats, seconds: float) -> float:
        """Equation 7, less the threshold. The paper leaves "close" open; here it is 1 deviation."""
        mean, deviation, threshold = profiles.T
        close = (np.abs(summary[:, None] - mean) < deviation).sum(axis=0)
        return float((close / max(len(summary), 1) - threshold).max())

    def decide(self, score: float, seconds: float, steadiness: float, share: float) -> Verdict:
        """The paper's own threshold, which knows nothing of `share`."""
        if seconds < LEAST_SECONDS:
            return Verdict.UNDECIDED
        return Verdict.LEGITIMATE if score > 0 else Verdict.COUNTERFEIT
