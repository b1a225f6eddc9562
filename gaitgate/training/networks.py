"""The networks, from a front end's features to an embedding of length one."""

import numpy as np
import torch
from torch import Tensor, nn

from gaitgate.errors import GaitgateError
from gaitgate.recognition.windows import Floats
from gaitgate.training.corpus import Indices
from gaitgate.training.recipe import Recipe
from gaitgate.training.whitening import whitening

KEPT_ENERGY = 0.95


class Network(nn.Module):
    def __init__(self, mean: Floats, scale: Floats | float, body: nn.Module, width: int) -> None:
        super().__init__()
        self.mean, self.scale = (torch.tensor(x, dtype=torch.float32) for x in (mean, scale))
        self.body, self.width = body, width

    def forward(self, features: Tensor) -> Tensor:
        return nn.functional.normalize(self.body((features - self.mean) * self.scale).float())

    def embed(self, features: Floats) -> Floats:
        self.eval()
        with torch.no_grad():
            return np.asarray(self(torch.from_numpy(features)).numpy())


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
    if recipe.scorer in ("transformer", "lstm"):
        axes = features.reshape(-1, 3).astype(float)
        body = Transformer(recipe.size) if recipe.scorer == "transformer" else Lstm(recipe.size)
        return Network(axes.mean(axis=0), 1 / axes.std(axis=0), body, recipe.size)
    pooled = features.mean(axis=1)
    mean = pooled.mean(axis=0)
    if recipe.scorer == "cadence":
        return Network(0 * mean, 1.0, _linear(np.eye(len(mean), dtype=np.float32)), len(mean))
    if recipe.scorer == "fft":
        energy = (pooled**2).mean(axis=0)
        energy.reshape(3, -1)[:, 0] = 0  # gravity alone would be most of it
        order = np.argsort(-energy)
        kept = order[: np.searchsorted(energy[order].cumsum(), KEPT_ENERGY * energy.sum()) + 1]
        select = np.eye(len(mean), dtype=np.float32)[:, kept]
        return Network(mean, 1 / (pooled.std(axis=0) + 1e-6), _linear(select), len(kept))
    if recipe.size > len(mean):
        raise GaitgateError(f"The embedding's size is at most {len(mean)}.")
    return Network(mean, 1.0, _linear(whitening(pooled - mean, person, recipe.size)), recipe.size)


def _linear(weights: Floats) -> nn.Linear:
    layer = nn.Linear(len(weights), weights.shape[1], bias=False)
    layer.weight.data = torch.tensor(weights.T).contiguous()
    return layer
