"""The default network's first layers: what each kind of moment looks like in this walker's stride.

Every short patch of a window is shared out among a few dozen kinds of moment, such as a heel
strike or a swing. For each kind, the window keeps how its patches differ from most people's. That
needs no steady stride, so it outlasts stairs and turns. Such a layer is known as NetVLAD.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import conv1d, normalize, one_hot, pad

from gaitgate.recognition.filters import HANN, TO_BANDS, as_matrix
from gaitgate.recognition.windows import RATE, WINDOW

KINDS = 32
REACH = 12  # points either side, over which the screen's facing is judged
EVENNESS = 0.6  # at 1, every kind has the same say, however usual the walker is in it
BAND_WEIGHT = 0.9  # patches are made equally loud, so the loudness is added back, by band
WHITENING = 0.3  # at 1, the faintest patterns in a patch count as much as the strongest
ROUNDS = 20  # of k-means, and of agreeing on the facing
MOST_PATCHES = 100_000  # that the kinds are found in


@dataclass(frozen=True, slots=True)
class Grain:
    """How finely the motion is looked at."""

    rate: int  # in Hz
    top_hz: float
    patch: int  # points
    sharpness: float  # of the sharing out
    sketch: int  # patterns by which a patch's kind is told
    details: int  # patterns that are kept of it


# By the number of axes. A slow phone has no more than 25 Hz, but one axis alone says so little
# that it needs sharper kinds, and those need a finer grid.
GRAINS = {
    1: Grain(rate=50, top_hz=16, patch=16, sharpness=7, sketch=12, details=12),
    3: Grain(rate=25, top_hz=11, patch=10, sharpness=3, sketch=24, details=16),
    6: Grain(rate=25, top_hz=11, patch=10, sharpness=3, sketch=40, details=20),
}


class Shapes(nn.Module):
    """From windows in the pocket's frame, of its first 1, 3 or 6 axes, to a row of numbers each."""

    def __init__(self, stretches: Tensor) -> None:
        """Fits itself, without gradients, to (stretch of one walk, window, axis, time)."""
        super().__init__()
        windows = stretches[:, 0]
        self.axes = windows.shape[1]
        grain = GRAINS[self.axes]
        # Without gravity, and with the sway of the whole body turned down.
        emphasis = as_matrix(lambda hz: (1 + hz / 2) ** 0.7 / (1 + (hz / grain.top_hz) ** 8))
        emphasis = emphasis[:, :: RATE // grain.rate]
        self.emphasis = torch.tensor(emphasis - emphasis.mean(axis=0))
        spectra = np.fft.rfft((np.eye(WINDOW) - 1 / WINDOW) * HANN)
        self.waves = torch.tensor(np.hstack([spectra.real, spectra.imag])).float()
        self.bands = torch.tensor(np.vstack([TO_BANDS, TO_BANDS]))
        self.cutter = torch.eye(self.axes * grain.patch).view(-1, self.axes, grain.patch)
        if self.axes > 1:
            self.facing = nn.Parameter(_facing(stretches @ self.emphasis), requires_grad=False)

        patches = self._patches(windows).mT.flatten(0, 1)
        patches = patches[torch.randperm(len(patches))[:MOST_PATCHES]]
        taper = torch.hann_window(grain.patch + 1)[1:].repeat(self.axes) ** 0.7
        details = taper[:, None] * _patterns(patches * taper, grain.details)
        sketch = _patterns(patches, grain.sketch)
        kinds = grain.sharpness * sketch @ k_means(normalize(patches @ sketch), KINDS).T
        shares = (patches @ kinds).softmax(dim=1)
        self.kinds = nn.Parameter(kinds.T.contiguous())
        self.details = nn.Parameter(details.T.contiguous())
        self.usual = nn.Parameter(details.T @ patches.T @ shares / shares.sum(dim=0))
        with torch.no_grad():
            spreads = [
                part(windows).var(dim=0).mean().sqrt() for part in (self._shapes, self._loud)
            ]
        self.band_gain = float(BAND_WEIGHT * spreads[0] / spreads[1])

    def forward(self, windows: Tensor) -> Tensor:
        return torch.cat([self._shapes(windows), self.band_gain * self._loud(windows)], dim=1)

    def _faced(self, windows: Tensor) -> Tensor:
        """As if the screen always faced outwards, and always on the same leg."""
        motion = windows @ self.emphasis
        if self.axes == 1:
            return motion
        expected = conv1d(_unsigned(motion), self.facing, padding=REACH)
        signs = (expected * motion[:, 1:3]).sum(dim=2, keepdim=True).sign()
        out, side = signs[:, :1], signs[:, 1:]
        # A turning about one axis changes its sign with each of the other two.
        signs = torch.cat([torch.ones_like(out), out, side, out * side, side, out][: self.axes], 1)
        return motion * signs

    def _patches(self, windows: Tensor) -> Tensor:
        """(window, point of a patch, time), each patch as loud as any other."""
        patches = conv1d(self._faced(windows), self.cutter)
        return patches * ((patches * patches).mean(dim=1, keepdim=True) + 0.1).rsqrt()

    def _shapes(self, windows: Tensor) -> Tensor:
        patches = self._patches(windows)
        # A softmax over the kinds, whose division is made where there are fewer numbers.
        odds = (self.kinds @ patches).exp()
        scale, odds = 1 / odds.sum(dim=1, keepdim=True), odds.transpose(1, 2)
        unusual = self.details @ ((patches * scale) @ odds) - (scale @ odds) * self.usual
        sizes = (unusual * unusual).sum(dim=1, keepdim=True) + 0.4
        return (unusual * (-EVENNESS / 2 * sizes.log()).exp()).flatten(1)

    def _loud(self, windows: Tensor) -> Tensor:
        parts = windows @ self.waves
        return ((parts * parts) @ self.bands + 0.1).log().flatten(1)


def _unsigned(motion: Tensor) -> Tensor:
    """What stays the same when a level axis is reversed."""
    return torch.cat([motion[:, :1], motion[:, :3].abs()], dim=1)


def _facing(stretches: Tensor) -> Tensor:
    """For each level axis, the filter that foretells it from `_unsigned` if it points our way.

    Nobody has said which way any screen faced, so the filter is one on whose answer the windows of
    each stretch agree.
    """
    motion = stretches.flatten(0, 1)[:, :3]
    motion = motion / motion.square().mean(dim=(1, 2), keepdim=True).sqrt()
    around = pad(_unsigned(motion), (REACH, REACH)).unfold(2, motion.shape[2], 1)
    lagged = torch.cat([signal @ motion[:, 1:].mT for signal in around.unbind(dim=1)], dim=1)
    filters = []
    for terms in lagged.double().unbind(dim=2):
        summed = terms.view(len(stretches), -1, terms.shape[1]).sum(dim=1)
        scatter = terms.T @ terms
        weights = torch.linalg.eigh(scatter)[1][:, -1]
        scatter += 0.03 * scatter.diagonal().mean() * torch.eye(len(scatter))
        for _ in range(ROUNDS):
            weights = torch.linalg.solve(scatter, summed.T @ (summed @ weights).sign())
        filters.append(weights.view(-1, 2 * REACH + 1))
    return torch.stack(filters).float()


def _patterns(patches: Tensor, count: int) -> Tensor:
    """The principal axes, scaled so that a patch comes out about one long."""
    variances, axes = torch.linalg.eigh(patches.T @ patches)
    patterns = axes[:, -count:] * variances[-count:] ** (-WHITENING / 2)
    return torch.as_tensor(patterns / (patches @ patterns).norm(dim=1).mean())


def k_means(directions: Tensor, count: int) -> Tensor:
    centres = directions[:count]
    for _ in range(ROUNDS):
        nearest = one_hot((directions @ centres.T).argmax(dim=1), count).float()
        centres = normalize(nearest.T @ directions)
    return centres
