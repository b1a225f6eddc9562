"""From folders of recordings to a calibrated model file."""

import shutil
from base64 import b64encode
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch

from gaitgate.errors import GaitgateError
from gaitgate.recognition.scorers.calibration import Calibration
from gaitgate.recognition.scorers.network import NetworkScorer
from gaitgate.training import crowds, gyroscope
from gaitgate.training.calibrate import calibrate
from gaitgate.training.corpus import Corpus, People, read_people
from gaitgate.training.export import annotate, export
from gaitgate.training.fitting import fit
from gaitgate.training.networks import Network
from gaitgate.training.recipe import Recipe, Report

SET_ASIDE = 0.15  # of the people, to be watched when there is one fold


def train(
    folders: Sequence[Path],
    minor_folders: Sequence[Path],
    calibration_folders: Sequence[Path],
    leave_out: Sequence[str],
    recipe: Recipe | Path,
    out: Path,
    report: Report,
) -> None:
    """In place of a recipe, the path of a model keeps its weights and sets its thresholds anew."""
    if isinstance(recipe, Path):
        NetworkScorer.load(recipe)  # before a minute is spent on reading
        if out.exists() and out.samefile(recipe):
            raise GaitgateError(
                "--out must be another file than --keep, whose thresholds it would lose."
            )
    torch.set_num_threads(1)  # sums in another order would give other weights
    folders = [*folders, *minor_folders]
    names = [folder.resolve().name for folder in folders]
    if len(set(names)) < len(names):
        raise GaitgateError(
            "Two training folders have the same name; give each once, or rename one."
        )
    if {f.resolve() for f in folders} & {f.resolve() for f in calibration_folders}:
        raise GaitgateError("Calibration needs people who are not trained on.")
    people: People = {}
    minor: set[str] = set()
    for folder in folders:
        people |= (found := read_people(folder, report))
        minor.update(found if folder in minor_folders else ())
    for name in set(leave_out):
        if people.pop(name, None) is None:
            raise GaitgateError(f"There is no {name!r} to leave out; write it as FOLDER/PERSON.")
    strangers = [read_people(folder, report) for folder in calibration_folders]
    rng = np.random.default_rng(0 if isinstance(recipe, Path) else recipe.seed)
    corpus = Corpus.of(people, minor, rng)
    report(f"{len(corpus.names)} people walk in {len(corpus.person):,} windows")
    with TemporaryDirectory(dir=out.parent) as scratch:  # a failure leaves any older model alone
        draft = Path(scratch, "draft.onnx")
        if isinstance(recipe, Path):
            shutil.copyfile(recipe, draft)
        else:
            network, six_axis, drawn_from = _fit(corpus, recipe, rng, report), None, corpus
            if recipe.scorer == "embedding" and gyroscope.suffices(people, strangers, report):
                drawn_from = Corpus.of(people, minor, rng, gyroscope=True)
                six_axis = gyroscope.fit_six_axes(drawn_from, recipe, network.width // 2, report)
            sample = drawn_from.draw(rng.integers(len(drawn_from.names), size=32), 1, rng)
            export(network, six_axis, recipe, sample, draft)
            report("The ONNX file agrees with PyTorch")
        scorer = _set_thresholds(draft, corpus, strangers, report)
        draft.replace(out)
    report(f"Wrote {out}: model {scorer.model}, {out.stat().st_size / 1e6:.1f} MB")


def _fit(corpus: Corpus, recipe: Recipe, rng: np.random.Generator, report: Report) -> Network:
    everyone = rng.permutation(len(corpus.names))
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
    if len(fits) == 1:
        return fits[0].network
    report("Fitting on everyone")
    epochs = round(np.median([f.epochs for f in fits])) if fits else recipe.epochs
    recipe = replace(recipe, epochs=epochs)
    return fit(corpus, recipe, np.sort(everyone), everyone[:0], report).network


def _set_thresholds(
    model: Path, corpus: Corpus, strangers: list[People], report: Report
) -> NetworkScorer:
    scorer = NetworkScorer.load(model)
    annotate(model, calibration=Calibration())
    if scorer.name in crowds.SCORERS:
        found = crowds.find_crowds(scorer, corpus, np.random.default_rng(0))
        annotate(model, crowds=b64encode(found.astype("<f2").tobytes()).decode())
    scorer = NetworkScorer.load(model)
    annotate(model, calibration=calibrate(scorer, strangers, report))
    return scorer
