"""Fits the network that tells, from one template, how alike everyone looks who is recorded so."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn

from gaitgate.errors import GaitgateError
from gaitgate.recognition.scorers import Scorer
from gaitgate.recognition.scorers.forecast import SPREAD
from gaitgate.recognition.scorers.network import unit
from gaitgate.recognition.walking import find_strides
from gaitgate.recognition.windows import Floats
from gaitgate.training.augment import another_day
from gaitgate.training.corpus import NEARBY, Corpus
from gaitgate.training.faults import amiss
from gaitgate.training.recipe import Report

CROWDS = 20_000  # that are made up
MEMBERS = 16  # of a crowd, at most
WINDOWS = 6  # in a member's template
REACHES = NEARBY, 30, 30, 30  # seconds either side: a confirmed walk, or an enrolment
MINOR_SHARE = 0.2  # of crowds whose members all come from one minor folder

UNITS = 160
BATCH = 512
PASSES = 4  # with more, it takes more unusual gaits for faults
LIKENESS_WEIGHT = 0.1  # in the loss, against the crowd's direction
# The network works on numbers of about one.
INPUT_GAIN, MEAN_GAIN, SPREAD_GAIN, DIRECTION_GAIN = 10, 0.2, 0.3, 0.03


def fit_forecast(scorer: Scorer, corpus: Corpus, report: Report) -> Floats:
    """The units that `Forecast` takes."""
    torch.manual_seed(0)
    crowds = list(_made_up(scorer, corpus.without_copies(), report))
    if not crowds:
        raise GaitgateError(
            "The guard against faulty sensors needs at least two people to train on."
        )
    templates, centres = torch.cat(crowds), torch.stack([c.float().mean(dim=0) for c in crowds])
    sizes = torch.tensor([len(crowd) for crowd in crowds])
    crowd_of = torch.arange(len(crowds)).repeat_interleave(sizes)
    moments = torch.cat([_likeness_of_others(crowd.float()) for crowd in crowds])
    del crowds

    first, last = nn.Linear(scorer.width, UNITS), nn.Linear(UNITS, 2 + scorer.width, bias=False)
    network = nn.Sequential(first, nn.ReLU(), nn.Dropout(0.2), last)
    gains = torch.tensor([MEAN_GAIN, SPREAD_GAIN] + [DIRECTION_GAIN] * scorer.width)
    steps = PASSES * len(templates) // BATCH + 30
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 3e-3, steps, pct_start=0.1)
    for rows in torch.randint(len(templates), (steps, BATCH)):
        own, size = templates[rows].float(), sizes[crowd_of[rows], None]
        others = (size * centres[crowd_of[rows]] - own) / (size - 1)
        optimiser.zero_grad()
        _loss(gains * network(INPUT_GAIN * own), moments[rows], others).backward()  # type: ignore[no-untyped-call]
        optimiser.step()
        schedule.step()
    parts = INPUT_GAIN * first.weight, first.bias[:, None], gains * last.weight.T
    return torch.cat(parts, dim=1).detach().numpy()


def _made_up(scorer: Scorer, corpus: Corpus, report: Report) -> Iterator[Tensor]:
    """The templates of each crowd: a few people, all with the same faults."""
    (major, *minors), rng = corpus.groups(), np.random.default_rng(0)
    for number in range(1, CROWDS + 1):
        if number % 2000 == 0:
            report(f"  made-up fault {number:,}/{CROWDS:,}")
        minor = minors and rng.random() < MINOR_SHARE
        people = rng.permutation(minors[rng.integers(len(minors))] if minor else major)[:MEMBERS]
        drawn = corpus.draw(people, WINDOWS, rng, rng.choice(REACHES))
        rows, strides = find_strides(amiss(another_day(drawn, WINDOWS, rng), rng))
        walking = np.flatnonzero(np.bincount(rows // WINDOWS) >= WINDOWS / 2)
        if len(walking) > 1:
            embeddings = scorer.embed(strides)
            profiles = [scorer.profile(embeddings[rows // WINDOWS == one]) for one in walking]
            yield torch.from_numpy(unit(np.array(profiles))).half()


def _likeness_of_others(crowd: Tensor) -> Tensor:
    """For each member, its mean and its mean square."""
    cosines = (crowd @ crowd.T).fill_diagonal_(0)
    return torch.stack([cosines.sum(dim=1), cosines.square().sum(dim=1)], dim=1) / (len(crowd) - 1)


def _loss(said: Tensor, moments: Tensor, others: Tensor) -> Tensor:
    mean, spread, direction = said[:, 0], SPREAD * said[:, 1].exp(), said[:, 2:]
    squares = moments[:, 1] - 2 * mean * moments[:, 0] + mean**2
    surprise = squares / (2 * spread**2) + spread.log()
    return ((direction - others).square().sum(dim=1) + LIKENESS_WEIGHT * surprise).mean()
