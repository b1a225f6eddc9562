"""Fits one network on some people, watching its error on others."""

from copy import deepcopy
from dataclasses import dataclass

import numpy as np
import torch

from gaitgate.recognition.scorers.calibration import Calibration
from gaitgate.recognition.scorers.model_file import About, Model
from gaitgate.recognition.scorers.network import NetworkScorer
from gaitgate.recognition.windows import Floats, Indices
from gaitgate.training.augment import another_day, another_pocket
from gaitgate.training.corpus import Corpus
from gaitgate.training.halves import halves_error
from gaitgate.training.losses import CosFace, SemiHardTriplet
from gaitgate.training.networks import Network, build
from gaitgate.training.recipe import Recipe, Report

STRETCHES = 200  # of each person, for what is fitted in closed form
CLIMBS = 80  # further ones, of each person who was also recorded on stairs
POOLED = 3  # windows in such a stretch
BATCH_PEOPLE = 32  # each is drawn twice
WATCHED_WINDOWS = 60  # of each person
LEARNING_RATES = {"embedding": 1e-4, "transformer": 3e-3, "lstm": 3e-3}


@dataclass(frozen=True, slots=True)
class Fit:
    network: Network
    epochs: int
    error: float | None  # on the watched people


def fit(
    corpus: Corpus,
    recipe: Recipe,
    people: Indices,
    watched: Indices,
    report: Report,
    climbs: Corpus | None = None,
) -> Fit:
    """Stops early, and goes back to the best epoch, if anyone is watched."""
    rng = np.random.default_rng(recipe.seed)
    torch.manual_seed(recipe.seed)
    front = About(recipe.scorer, "", 0, recipe.filter, recipe.cutoff_hz)
    in_pocket_frame = recipe.scorer in ("embedding", "six-axis")

    def features(of: Indices, windows: int, source: Corpus = corpus) -> Floats:
        drawn = source.draw(of, windows, rng)
        if in_pocket_frame:
            drawn = another_pocket(drawn, windows, rng)
        # `another_day` knows nothing of how a gyroscope would change along with the rest.
        return front.features(another_day(drawn, windows, rng) if drawn.gyr is None else drawn)

    weights = corpus.weights[people] / corpus.weights[people].max()
    each = np.ceil(weights * (STRETCHES if in_pocket_frame else STRETCHES / 10)).astype(int)
    draws = [(corpus, np.full(n, person), person) for person, n in zip(people, each, strict=True)]
    # Shown one person on stairs and on the level, the network learns that stairs say little of who.
    if climbs and in_pocket_frame:
        draws += [
            (climbs, np.full(CLIMBS, climbs.names.index(name)), person)
            for person in people
            if (name := corpus.names[person]) in climbs.names
        ]
    drawn = np.concatenate([features(of, POOLED, source) for source, of, _ in draws])
    whose = np.concatenate([np.full_like(of, person) for _, of, person in draws])
    network = build(recipe, drawn.reshape(-1, POOLED, *drawn.shape[1:]), whose)
    del drawn
    about = About(recipe.scorer, "", network.width, recipe.filter, recipe.cutoff_hz)
    scorer = NetworkScorer(Model(about, network.embed, Calibration()))
    walks = [corpus.as_recorded(person) for person in watched]
    walks = [walk[:: len(walk) // WATCHED_WINDOWS + 1] for walk in walks]

    def error() -> float | None:
        return halves_error(scorer, [scorer.embed(walk) for walk in walks]) if walks else None

    if recipe.loss == "none":
        return Fit(network, 0, error())
    loss = (
        CosFace(len(corpus.names), network.width) if recipe.loss == "cosface" else SemiHardTriplet()
    )
    optimiser = torch.optim.AdamW([{"params": m.parameters()} for m in (network, loss)])
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser,
        [LEARNING_RATES[recipe.scorer], 1e-2],
        max(recipe.epochs * recipe.steps, 30),
        pct_start=0.1,
    )
    best = None
    for epoch in range(1, recipe.epochs + 1):
        network.train()
        total = 0.0
        for _ in range(recipe.steps):
            some = min(BATCH_PEOPLE, len(people))
            batch = rng.choice(people, some, replace=False, p=weights / weights.sum()).repeat(2)
            value = loss(network(torch.from_numpy(features(batch, 1))), torch.from_numpy(batch))
            optimiser.zero_grad()
            value.backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 5.0)
            optimiser.step()
            schedule.step()
            total += value.item()
        found = error()
        said = "" if found is None else f", EER {found:.1%}"
        report(f"  epoch {epoch}/{recipe.epochs}: loss {total / recipe.steps:.3f}{said}")
        if best is None or found is None or best.error is None or found < best.error:
            best = Fit(deepcopy(network), epoch, found)
        elif epoch - best.epochs >= recipe.patience:
            report(f"  stopping early; epoch {best.epochs} was the best")
            break
    assert best is not None
    return best
