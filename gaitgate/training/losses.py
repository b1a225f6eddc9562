"""The two losses, each over embeddings of length one and their people's numbers."""

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, normalize, one_hot


class CosFace(nn.Module):
    SCALE = 16.0
    MARGIN = 0.2

    def __init__(self, people: int, width: int) -> None:
        super().__init__()
        self.prototypes = nn.Parameter(0.05 * torch.randn(people, width))

    def forward(self, embeddings: Tensor, person: Tensor) -> Tensor:
        cosines = embeddings @ normalize(self.prototypes).T
        margins = self.MARGIN * one_hot(person, len(self.prototypes))
        return cross_entropy(self.SCALE * (cosines - margins), person)


class SemiHardTriplet(nn.Module):
    """Sets each pair against the nearest stranger within the margin beyond it, or the nearest."""

    MARGIN = 0.3

    def forward(self, embeddings: Tensor, person: Tensor) -> Tensor:
        distances = (2 - 2 * embeddings @ embeddings.T).clamp(min=1e-6).sqrt()
        same = person[:, None] == person
        anchor, partner = same.clone().fill_diagonal_(False).nonzero().T
        near = distances[anchor, partner]
        strangers = distances.masked_fill(same, torch.inf)[anchor]
        beyond = strangers.masked_fill(strangers <= near[:, None], torch.inf).amin(dim=1)
        far = torch.where(beyond < near + self.MARGIN, beyond, strangers.amin(dim=1))
        return (near - far + self.MARGIN).relu().mean()
