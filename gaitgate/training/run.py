"""From folders of recordings to a calibrated model file."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch

from gaitgate.errors import GaitgateError
from gaitgate.training.calibrate import calibrate
from gaitgate.training.corpus import Corpus, People, read_people, with_gyroscope
from gaitgate.training.export import annotate, export
from gaitgate.training.fitting import fit
from gaitgate.training.recipe import Recipe, Report

SET_ASIDE = 0.15  # of the people, to be watched when there is one fold
FEWEST_WITH_GYROSCOPE = 20  # people, for a second network


def train(
    folders: Sequence[Path],
    calibration_folders: Sequence[Path],
    leave_out: Sequence[str],
    recipe: Recipe,
    out: Path,
    report: Report,
) -> None:
    torch.set_num_threads(1)  # sums in another order would give other weights
    names = [folder.resolve().name for folder in folders]
    if len(set(names)) < len(names):
        raise GaitgateError("Two training folders have the same name; rename one.")
    if {f.resolve() for f in folders} & {f.resolve() for f in calibration_folders}:
        raise GaitgateError("Calibration needs people who are not trained on.")
    people: People = {}
    for folder in folders:
        people |= read_people(folder, report)
    for name in set(leave_out):
        if people.pop(name, None) is None:
            raise GaitgateError(f"There is no {name!r} to leave out; write it as FOLDER/PERSON.")
    strangers = [read_people(folder, report) for folder in calibration_folders]
    rng = np.random.default_rng(recipe.seed)
    corpus = Corpus.of(people, rng)
    everyone = rng.permutation(len(corpus.names))
    report(f"{len(everyone)} people walk in {len(corpus.person):,} windows")
    fewest = max(4, 2 * recipe.folds)
    if len(everyone) < fewest:
        raise GaitgateError(f"That needs at least {fewest} people; give more, or fewer folds.")
    folds = np.array_split(everyone, recipe.folds) if recipe.folds else []
    if recipe.folds == 1:
        folds = [everyone[: max(2, round(SET_ASIDE * len(everyone)))]]
    fits = []
    for number, watched in enumerate(folds, 1):
        fits.append(fit(corpus, recipe, np.setdiff1d(everyone, watched), watched, report))
        report(f"Fold {number}/{len(folds)}: EER {fits[-1].error:.1%} on {len(watched)} people")
    if len(fits) != 1:
        report("Fitting on everyone")
        epochs = round(np.median([f.epochs for f in fits])) if fits else recipe.epochs
        fits = [
            fit(corpus, replace(recipe, epochs=epochs), np.sort(everyone), everyone[:0], report)
        ]
    network, six_axis = fits[0].network, None
    if recipe.scorer == "embedding" and _gyroscopes_suffice(people, strangers, report):
        corpus = Corpus.of(people, rng, gyroscope=True)
        everyone = rng.permutation(len(corpus.names))
        report(f"Fitting a second network on the {len(everyone)} people with a gyroscope")
        closed_form = replace(recipe, scorer="six-axis", loss="none", size=network.width // 2)
        six_axis = fit(corpus, closed_form, np.sort(everyone), everyone[:0], report).network
    with TemporaryDirectory(dir=out.parent) as scratch:  # a failure leaves any older model alone
        draft = Path(scratch, "draft.onnx")
        scorer = export(network, six_axis, recipe, corpus.draw(everyone[:32], 1, rng), draft)
        report("The ONNX file agrees with PyTorch")
        annotate(draft, calibration=calibrate(scorer, strangers, report))
        draft.replace(out)
    report(f"Wrote {out}: model {scorer.model}, {out.stat().st_size / 1e6:.1f} MB")


def _gyroscopes_suffice(people: People, strangers: list[People], report: Report) -> bool:
    count = len(with_gyroscope(people))
    if count >= FEWEST_WITH_GYROSCOPE and any(with_gyroscope(f) == f.keys() for f in strangers):
        return True
    if count:
        report(
            f"The gyroscope is left out: it needs {FEWEST_WITH_GYROSCOPE} people to train on, "
            "and a calibration folder in which everyone has it"
        )
    return False
