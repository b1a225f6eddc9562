"""The default network's first layers: what each kind of moment looks like in this walker's stride.

Every 0.4 s patch of a window is shared out among a few dozen kinds of moment, such as a heel
strike or a swing. For each kind, the window keeps how its patches differ from most people's. That
needs no steady stride, so it outlasts stairs and turns. Such a layer is known as NetVLAD.
"""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import conv1d, normalize, one_hot, pad

from gaitgate.recognition.filters import HANN, TO_BANDS, as_matrix
from gaitgate.recognition.windows import WINDOW

KINDS = 32
PATCH = 10  # points at 25 Hz, which is all that a slow phone has
REACH = 12  # points either side, over which the screen's facing is judged
SHARPNESS = 3.5  # of the sharing out
EVENNESS = 0.7  # at 1, every kind has the same say, however usual the walker is in it
BAND_WEIGHT = 0.6  # patches are made equally loud, so the loudness is added back, by band
WHITENING = 0.3  # at 1, the faintest patterns in a patch count as much as the strongest
ROUNDS = 20  # of k-means, and of agreeing on the facing
MOST_PATCHES = 100_000  # that the kinds are found in


class Shapes(nn.Module):
    """From windows in the pocket's frame, of three axes or six, to a row of numbers each."""

    def __init__(self, stretches: Tensor) -> None:
        """Fits itself, without gradients, to (stretch of one walk, window, axis, time)."""
        super().__init__()
        windows = stretches[:, 0]
        self.axes = windows.shape[1]
        # To 25 Hz, without gravity, and with the sway of the whole body turned down.
        emphasis = as_matrix(lambda hz: (1 + hz / 2) ** 0.8 / (1 + (hz / 11) ** 8))[:, ::2]
        self.emphasis = torch.tensor(emphasis - emphasis.mean(axis=0))
        spectra = np.fft.rfft((np.eye(WINDOW) - 1 / WINDOW) * HANN)
        self.waves = torch.tensor(np.hstack([spectra.real, spectra.imag])).float()
        self.bands = torch.tensor(np.vstack([TO_BANDS, TO_BANDS]))
        self.average = torch.eye(WINDOW // 2).unfold(1, PATCH, 1).mean(dim=2) / self.axes
        self.facing = nn.Parameter(_facing(stretches @ self.emphasis), requires_grad=False)

        motion = self._faced(windows)
        patches = motion.unfold(2, PATCH, 1) * self._evening(motion)[..., None]
        patches = patches.transpose(1, 2).flatten(2).flatten(0, 1)
        patches = patches[torch.randperm(len(patches))[:MOST_PATCHES]]
        taper = torch.hann_window(PATCH + 1)[1:].repeat(self.axes)
        details = taper[:, None] * _patterns(patches * taper, 12 + 4 * self.axes // 3)
        outline = _patterns(patches, 8 + 16 * self.axes // 3)
        kinds = SHARPNESS * outline @ _k_means(normalize(patches @ outline)).T
        shares = (patches @ kinds).softmax(dim=1)
        self.kinds = nn.Parameter(kinds.T.reshape(-1, self.axes, PATCH))
        self.details = nn.Parameter(details.T.reshape(-1, self.axes, PATCH))
        self.usual = nn.Parameter(shares.T @ patches @ details / shares.sum(dim=0)[:, None])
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
        expected = conv1d(_unsigned(motion), self.facing, padding=REACH)
        signs = (expected * motion[:, 1:3]).sum(dim=2, keepdim=True).sign()
        out, side = signs[:, :1], signs[:, 1:]
        # A turning about one axis changes its sign with each of the other two.
        signs = torch.cat([torch.ones_like(out), out, side, out * side, side, out][: self.axes], 1)
        return motion * signs

    def _evening(self, motion: Tensor) -> Tensor:
        """The gain that makes each patch as loud as any other."""
        return ((motion * motion).sum(dim=1, keepdim=True) @ self.average + 0.1).rsqrt()

    def _shapes(self, windows: Tensor) -> Tensor:
        motion = self._faced(windows)
        gain = self._evening(motion)
        shares = (conv1d(motion, self.kinds) * gain).exp()
        shares = shares / shares.sum(dim=1, keepdim=True)  # ONNX Runtime's softmax is slower here
        details = (conv1d(motion, self.details) * gain).transpose(1, 2)
        unusual = shares @ details - shares.sum(dim=2, keepdim=True) * self.usual
        sizes = (unusual * unusual).sum(dim=2, keepdim=True) + 0.07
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


def _k_means(directions: Tensor) -> Tensor:
    centres = directions[:KINDS]
    for _ in range(ROUNDS):
        nearest = one_hot((directions @ centres.T).argmax(dim=1), KINDS).float()
        centres = normalize(nearest.T @ directions)
    return centres
