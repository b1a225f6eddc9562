"""The default network's one view that is learned by gradient descent, on made-up people.

Like `Shapes`, it shares a window's patches out among kinds of moment. But it sees each patch along
with its neighbours, and chooses the kinds and what to keep of them so as to tell people apart.
"""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import conv1d, cross_entropy, normalize

from gaitgate.recognition.features import pocket_frame
from gaitgate.recognition.filters import TO_BANDS, low_pass
from gaitgate.recognition.scorers.network import CHUNK
from gaitgate.recognition.windows import Indices
from gaitgate.training.corpus import Corpus
from gaitgate.training.made_up import MadeUp, Pairs
from gaitgate.training.recipe import Recipe, Report
from gaitgate.training.shapes import Shapes

PATCH, HOP = 8, 2  # points at 25 Hz
HIDDEN, NEIGHBOUR = 64, 3  # numbers for a patch, and patches to its neighbour on either side
KINDS, DETAILS = 40, 20
SHARPNESS, EVENNESS = 1.5, 0.4
WIDTH = KINDS * DETAILS + 3 * TO_BANDS.shape[1]

HEAD = 384  # numbers, before they are whitened
PEOPLE = 192  # in a batch
SCALE = 20.0  # from cosines to log odds
LEARNING_RATE = 6e-3


class Traits(nn.Module):
    """From windows in the pocket's frame to a row of WIDTH numbers each."""

    def __init__(self, shapes: Shapes) -> None:
        super().__init__()
        self.faced, self.loud = shapes.faced, shapes.loud  # neither has anything to learn
        self.cutter = torch.eye(3 * PATCH).view(-1, 3, PATCH)
        self.alone = nn.Linear(3 * PATCH, HIDDEN)
        self.together = nn.Sequential(
            nn.Linear(3 * PATCH + 3 * HIDDEN, KINDS + DETAILS), nn.BatchNorm1d(KINDS + DETAILS)
        )
        self.usual = nn.Parameter(torch.zeros(KINDS, DETAILS))

    def forward(self, windows: Tensor) -> Tensor:
        patches = conv1d(self.faced(windows), self.cutter, stride=HOP)
        patches = patches * ((patches * patches).mean(dim=1, keepdim=True) + 0.1).rsqrt()
        patches = patches.transpose(1, 2).contiguous()
        hidden, n = self.alone(patches).relu(), NEIGHBOUR
        around = patches[:, n:-n], hidden[:, : -2 * n], hidden[:, n:-n], hidden[:, 2 * n :]
        found = self.together(torch.cat(around, dim=2).flatten(0, 1))
        found = found.view(-1, patches.shape[1] - 2 * n, KINDS + DETAILS)
        kinds, details = found.split([KINDS, DETAILS], dim=2)
        shares = (SHARPNESS * kinds).softmax(dim=2).transpose(1, 2)
        unusual = shares @ details - shares.sum(dim=2, keepdim=True) * (3 * self.usual)
        sizes = (unusual * unusual).sum(dim=2, keepdim=True) + 0.1 * DETAILS
        evened = unusual * (-EVENNESS / 2 * sizes.log()).exp()
        return torch.cat([evened.flatten(1), self.loud(windows)], dim=1)


def learn(
    corpus: Corpus, people: Indices, recipe: Recipe, report: Report, shapes: Shapes
) -> tuple[Traits, nn.Module]:
    """The layers, and their head, which is linear. Each day's window must find the other day's."""
    rng = np.random.default_rng(recipe.seed)
    torch.manual_seed(recipe.seed)
    made_up = MadeUp(corpus, _facing_one_way(shapes, corpus).numpy(), people)
    traits = Traits(shapes)
    head = nn.Sequential(nn.BatchNorm1d(WIDTH), nn.Dropout(0.1), nn.Linear(WIDTH, HEAD))
    network = nn.Sequential(traits, head)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    losses = []
    for step in range(1, recipe.made_up + 1):
        warmth = min(step / 50, 1) * (1 - step / (recipe.made_up + 1))
        optimiser.param_groups[0]["lr"] = LEARNING_RATE * warmth
        pairs = made_up.draw(PEOPLE, rng)
        filtered = low_pass(pairs.strides, recipe.filter, recipe.cutoff_hz)
        loss = _loss(network(torch.from_numpy(pocket_frame(filtered))), pairs)
        optimiser.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        optimiser.step()
        losses.append(loss.item())
        if step % 1000 == 0 or step == recipe.made_up:
            report(f"  batch {step:,}/{recipe.made_up:,}: loss {np.mean(losses[-100:]):.3f}")
    network.eval()
    return traits, head


def _facing_one_way(shapes: Shapes, corpus: Corpus) -> Tensor:
    """The corpus's windows. Those of each recording vote on which way its screen faced."""
    windows = torch.from_numpy(pocket_frame(corpus.strides))
    chunks = torch.split(windows, CHUNK)
    votes = torch.cat([shapes.signs(some @ shapes.emphasis) for some in chunks])
    recording = torch.from_numpy(corpus.recording)
    tally = torch.zeros(int(recording.max()) + 1, 3, 1).index_add_(0, recording, votes)
    return windows.mul_(torch.where(tally < 0, -1, 1)[recording])


def _loss(embeddings: Tensor, pairs: Pairs) -> Tensor:
    one, other = normalize(embeddings).chunk(2)
    real, slow = torch.from_numpy(pairs.real), torch.from_numpy(pairs.slow)
    # A thief carries the owner's phone, so only those with the same kind of phone are rivals.
    no_rival = (slow[:, None] != slow) | ((real[:, None] == real) & (real >= 0))
    odds = (SCALE * one @ other.T).masked_fill(no_rival.fill_diagonal_(False), -torch.inf)
    selves = torch.arange(len(odds))
    return (cross_entropy(odds, selves) + cross_entropy(odds.T, selves)) / 2
