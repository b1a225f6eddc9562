"""From folders of recordings to a calibrated model file."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch

from gaitgate.errors import GaitgateError
from gaitgate.training import gyroscope
from gaitgate.training.calibrate import calibrate
from gaitgate.training.corpus import Corpus, People, read_people
from gaitgate.training.export import annotate, export
from gaitgate.training.fitting import fit
from gaitgate.training.recipe import Recipe, Report

SET_ASIDE = 0.15  # of the people, to be watched when there is one fold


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
    if recipe.scorer == "embedding" and gyroscope.suffices(people, strangers, report):
        corpus = Corpus.of(people, rng, gyroscope=True)
        six_axis = gyroscope.fit_six_axes(corpus, recipe, network.width // 2, report)
    with TemporaryDirectory(dir=out.parent) as scratch:  # a failure leaves any older model alone
        draft = Path(scratch, "draft.onnx")
        sample = corpus.draw(rng.integers(len(corpus.names), size=32), 1, rng)
        scorer = export(network, six_axis, recipe, sample, draft)
        report("The ONNX file agrees with PyTorch")
        annotate(draft, calibration=calibrate(scorer, strangers, report))
        draft.replace(out)
    report(f"Wrote {out}: model {scorer.model}, {out.stat().st_size / 1e6:.1f} MB")
