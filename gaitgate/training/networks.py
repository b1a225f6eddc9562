"""The networks, from a front end's features to an embedding of length one."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from gaitgate.recognition.scorers.network import CHUNK, unit
from gaitgate.recognition.windows import WINDOW, Floats, Indices
from gaitgate.training.recipe import Recipe
from gaitgate.training.shapes import Shapes
from gaitgate.training.whitening import noisiest, whitening

KEPT_ENERGY = 0.95
VERTICAL_WEIGHT, STRIDE_WEIGHT = 0.9, 0.85
SQUASH = 0.55  # which brings the usual number of the three views to about 0.9, before a tanh
NOISY_SHARE = 5 / 32  # of an embedding's directions
SHAPING_STRETCHES = 4000  # at most, that the first layers are fitted on


class Network(nn.Sequential):
    """Layers that end in a linear one, whose output is scaled to length one."""

    def __init__(self, *layers: nn.Module, width: int) -> None:
        super().__init__(*layers)
        self.width = width

    def forward(self, features: Tensor) -> Tensor:
        return nn.functional.normalize(super().forward(features))  # type: ignore[no-untyped-call]

    def embed(self, features: Floats) -> Floats:
        return run_in_chunks(self.eval(), features)


def run_in_chunks(layers: nn.Module, features: Floats) -> Floats:
    with torch.no_grad():
        chunks = torch.split(torch.from_numpy(features), CHUNK)
        return np.asarray(torch.cat([layers(chunk) for chunk in chunks]).numpy())


class Standardise(nn.Module):
    def __init__(self, mean: Floats, scale: Floats) -> None:
        super().__init__()
        self.mean, self.scale = (nn.Buffer(torch.tensor(x).float()) for x in (mean, scale))

    def forward(self, features: Tensor) -> Tensor:
        return (features - self.mean) * self.scale


class Views(nn.Module):
    """Most of the default network. Its parts are fitted apart, and err on different walks:
    `moments` holds up on stairs and on another day, `vertical` when the phone has moved in its
    pocket, and `stride` is the sharpest on a steady walk."""

    def __init__(self, moments: Network, vertical: Network, stride: Network) -> None:
        super().__init__()
        self.moments, self.vertical, self.stride = moments, vertical, stride

    def forward(self, rows: Tensor) -> Tensor:
        windows, shape = rows[:, : 3 * WINDOW].reshape(-1, 3, WINDOW), rows[:, 3 * WINDOW : -1]
        views = (
            self.moments(windows),
            VERTICAL_WEIGHT * self.vertical(windows[:, :1]),
            STRIDE_WEIGHT * self.stride(shape),
        )
        return torch.cat(views, dim=1)


class Squash(nn.Module):
    """Keeps a few large numbers from deciding a likeness."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.gain = SQUASH * width**0.5

    def forward(self, rows: Tensor) -> Tensor:
        return torch.tanh(self.gain * rows)


class Quieten(nn.Module):
    """Shrinks what the views get wrong together. Each was whitened alone, and cannot know that."""

    def __init__(self, mean: Floats, noisy: Floats) -> None:
        super().__init__()
        self.mean, self.noisy = nn.Buffer(torch.tensor(mean)), nn.Buffer(torch.tensor(noisy))

    def forward(self, rows: Tensor) -> Tensor:
        rows = rows - self.mean
        # With a bias, the export reads the matrix both ways, and so holds it only once.
        along = nn.functional.linear(rows, self.noisy, torch.zeros(len(self.noisy)))
        return torch.addmm(rows, along, self.noisy, alpha=-1)


class Transformer(nn.Module):
    """As in "Gait as a Password", which has no positional encoding either."""

    def __init__(self, size: int) -> None:
        super().__init__()
        layer = nn.TransformerEncoderLayer(64, 4, 128, 0.0, "gelu", batch_first=True)
        self.encoder = nn.Sequential(nn.Linear(3, 64), nn.TransformerEncoder(layer, 2))
        self.head = nn.Sequential(nn.Dropout(0.01), nn.Linear(64, size))

    def forward(self, windows: Tensor) -> Tensor:
        return torch.as_tensor(self.head(self.encoder(windows).mean(dim=1)))


class Lstm(nn.Module):
    def __init__(self, size: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(3, 128, 2, batch_first=True)
        self.head = nn.Sequential(nn.Dropout(0.01), nn.Linear(128, size))

    def forward(self, windows: Tensor) -> Tensor:
        return torch.as_tensor(self.head(self.lstm(windows)[0][:, -1]))


def build(recipe: Recipe, features: Floats, person: Indices) -> Network:
    """With all that needs no gradient fitted. `features` is (stretch, window, ...)."""
    if recipe.scorer == "embedding":
        return _views(features, person, recipe.size)
    if recipe.scorer == "six-axis":
        return _moments(features, person, recipe.size)
    if recipe.scorer in ("transformer", "lstm"):
        axes = features.reshape(-1, 3).astype(float)
        body = Transformer(recipe.size) if recipe.scorer == "transformer" else Lstm(recipe.size)
        return Network(Standardise(axes.mean(0), 1 / axes.std(0)), body, width=recipe.size)
    pooled = features.mean(axis=1)
    select = np.eye(pooled.shape[1], dtype=np.float32)
    if recipe.scorer == "cadence":
        return Network(linear(select), width=len(select))
    energy = (pooled**2).mean(axis=0)
    energy.reshape(3, -1)[:, 0] = 0  # gravity alone would be most of it
    order = np.argsort(-energy)
    kept = order[: np.searchsorted(energy[order].cumsum(), KEPT_ENERGY * energy.sum()) + 1]
    standardise = Standardise(pooled.mean(axis=0), 1 / (pooled.std(axis=0) + 1e-6))
    return Network(standardise, linear(select[:, kept]), width=len(kept))


def _views(rows: Floats, person: Indices, size: int) -> Network:
    windows = rows[:, :, : 3 * WINDOW].reshape(*rows.shape[:2], 3, WINDOW)
    wide = 3 * size // 8
    views = (
        _moments(windows, person, wide),
        _moments(windows[:, :, :1], person, size - 2 * wide),
        _whitened(rows[:, :, 3 * WINDOW : -1], person, wide),
    )
    width = sum(view.width for view in views)
    squashed = nn.Sequential(Views(*views), Squash(width))
    pooled = _through(squashed, rows).mean(axis=1)
    noisy = noisiest(unit(pooled), person, round(NOISY_SHARE * width))
    return Network(*squashed, Quieten(pooled.mean(axis=0), noisy), width=width)


def _moments(windows: Floats, person: Indices, size: int) -> Network:
    shapes = Shapes(torch.tensor(windows[:: len(windows) // SHAPING_STRETCHES + 1]))
    return _whitened(_through(shapes, windows), person, size, shapes)


def _through(layers: nn.Module, stretches: Floats) -> Floats:
    return np.stack([run_in_chunks(layers, some) for some in stretches.swapaxes(0, 1)], axis=1)


def _whitened(rows: Floats, person: Indices, size: int, *before: nn.Module) -> Network:
    pooled = rows.mean(axis=1)
    mean = pooled.mean(axis=0)
    weights = whitening(pooled - mean, person, size)
    return Network(*before, linear(weights, -mean @ weights), width=weights.shape[1])


def linear(weights: NDArray[Any], bias: NDArray[Any] | None = None) -> nn.Linear:
    layer = nn.Linear(len(weights), weights.shape[1], bias=bias is not None)
    layer.weight.data = torch.tensor(weights.T).float().contiguous()
    if bias is not None:
        layer.bias.data = torch.tensor(bias).float()
    return layer
