"""From folders of recordings to a calibrated model file."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import torch

from gaitgate.errors import GaitgateError
from gaitgate.recognition.scorers.calibration import Calibration
from gaitgate.recognition.scorers.network import NetworkScorer
from gaitgate.training import crowds, gyroscope, stairs
from gaitgate.training.calibrate import calibrate
from gaitgate.training.corpus import Corpus, People, read_people
from gaitgate.training.export import annotate, export
from gaitgate.training.fitting import fit
from gaitgate.training.forecast import fit_forecast
from gaitgate.training.looks import TOO_FEW, count_owners
from gaitgate.training.networks import Network
from gaitgate.training.outline import find_outline
from gaitgate.training.recipe import Recipe, Report

SET_ASIDE = 0.15  # of the people, to be watched when there is one fold


class Recordings(NamedTuple):
    people: People  # to train on
    minor: set[str]  # among those
    climbs: Corpus | None
    strangers: list[People]  # in each calibration folder


@dataclass(frozen=True, slots=True)
class Sources:
    folders: Sequence[Path]
    minor: Sequence[Path]
    calibration: Sequence[Path]
    leave_out: Sequence[str]
    stairs: Sequence[Path]

    def read(self, report: Report) -> Recordings:
        self._check_folders()
        people: People = {}
        minor: set[str] = set()
        for folder in [*self.folders, *self.minor]:
            people |= (found := read_people(folder, report))
            minor.update(found if folder in self.minor else ())
        climbers: People = {}
        for folder in self.stairs:
            for name, sessions in read_people(folder, report).items():
                climbers.setdefault(name, []).extend(sessions)
        for name in set(self.leave_out):
            if name not in people and name not in climbers:
                raise GaitgateError(
                    f"There is no {name!r} to leave out; write it as FOLDER/PERSON."
                )
            people.pop(name, None)
            climbers.pop(name, None)
        climbs = _climbs(climbers) if self.stairs else None
        known = _identities(people)
        strangers = [_strangers(folder, known, report) for folder in self.calibration]
        return Recordings(people, minor, climbs, strangers)

    def _check_folders(self) -> None:
        trained, calibration, climbed = (
            [folder.resolve() for folder in folders]
            for folders in ([*self.folders, *self.minor], self.calibration, self.stairs)
        )
        if len({folder.name for folder in trained}) < len(trained):
            raise GaitgateError(
                "Two training folders have the same name; give each once, or rename one."
            )
        if {*trained} & {*calibration}:
            raise GaitgateError("Calibration needs people who are not trained on.")
        if {*climbed} & {*trained, *calibration}:
            raise GaitgateError("--stairs needs a folder of its own, with nothing but stairs.")


def _strangers(folder: Path, known: dict[bytes, str], report: Report) -> People:
    """A calibration folder's people, checked before any time is spent on training."""
    people = {name: sessions for name, sessions in read_people(folder, report).items() if sessions}
    for walk, name in _identities(people).items():
        if walk in known:
            raise GaitgateError(
                f"{folder}: {name} has a copy of a recording of {known[walk]}. "
                "Calibration needs people who are not trained on."
            )
    if (count := count_owners(people)) < 2:
        raise GaitgateError(f"{TOO_FEW} {folder} has {count}.")
    return people


def _identities(people: People) -> dict[bytes, str]:
    return {
        walk.identity(): name
        for name, sessions in people.items()
        for walks in sessions
        for walk in walks
    }


def _climbs(climbers: People) -> Corpus:
    climbs = Corpus.of(climbers, (), np.random.default_rng(0))
    if len(climbs.names) < stairs.FEWEST_PEOPLE:
        raise GaitgateError(
            f"--stairs needs {stairs.FEWEST_PEOPLE} people, and has {len(climbs.names)}."
        )
    return climbs


def train(sources: Sources, recipe: Recipe, out: Path, report: Report) -> None:
    people, minor, climbs, strangers = sources.read(report)
    rng = np.random.default_rng(recipe.seed)
    corpus = drawn_from = Corpus.of(people, minor, rng)
    with _drafting(out, corpus, climbs, strangers, report) as draft:
        network, six_axis = _fit(corpus, climbs, recipe, rng, report), None
        if recipe.scorer == "embedding" and gyroscope.suffices(people, strangers, report):
            drawn_from = Corpus.of(people, minor, rng, gyroscope=True)
            six_axis = gyroscope.fit_six_axes(drawn_from, recipe, network.width // 2, report)
        sample = drawn_from.draw(rng.integers(len(drawn_from.names), size=32), 1, rng)
        export(network, six_axis, recipe, sample, draft)
        report("The ONNX file agrees with PyTorch")


def keep(sources: Sources, model: Path, out: Path, report: Report) -> None:
    """Keeps a model's weights, fits what else it lacks, and sets new thresholds."""
    NetworkScorer.load(model)  # before a minute is spent on reading
    if out.exists() and out.samefile(model):
        raise GaitgateError(
            "--out must be another file than --keep, whose thresholds it would lose."
        )
    people, minor, climbs, strangers = sources.read(report)
    corpus = Corpus.of(people, minor, np.random.default_rng(0))
    with _drafting(out, corpus, climbs, strangers, report) as draft:
        shutil.copyfile(model, draft)


@contextmanager
def _drafting(
    out: Path, corpus: Corpus, climbs: Corpus | None, strangers: list[People], report: Report
) -> Iterator[Path]:
    """Gives the path for the weights; then guards and calibrates them, and moves them to `out`."""
    torch.set_num_threads(1)  # sums in another order would give other weights
    report(f"{len(corpus.names)} people walk in {len(corpus.person):,} windows")
    with TemporaryDirectory(dir=out.parent) as scratch:  # a failure leaves any older model alone
        yield (draft := Path(scratch, "draft.onnx"))
        scorer = NetworkScorer.load(draft)
        annotate(draft, calibration=Calibration())
        # A kept model's guards suit its weights, and were likely made from more people than these.
        if scorer.name in crowds.SCORERS and not (scorer.crowds and scorer.crowds.forecast):
            report("Trying the model on faulty sensors")
            annotate(draft, crowds=crowds.find_crowds(scorer, corpus))
            annotate(draft, forecast=fit_forecast(scorer, corpus, report))
        if scorer.name in crowds.SCORERS and scorer.outline is None:
            annotate(draft, outline=find_outline(scorer, corpus))
        if climbs and (kinds := stairs.find_stairs(scorer, corpus, climbs)) is not None:
            annotate(draft, stairs=kinds)
        elif climbs:  # no error, which would lose the weights
            report("Warning: --stairs is left out, since this model cannot tell it from the level.")
        annotate(draft, calibration=calibrate(NetworkScorer.load(draft), strangers, report))
        _set_aside(out, scorer.model, report)
        draft.replace(out)
    report(f"Wrote {out}: model {scorer.model}, {out.stat().st_size / 1e6:.1f} MB")


def _set_aside(out: Path, model: str, report: Report) -> None:
    """Another model at `out` may be the only one that can read the residents' templates."""
    if not out.exists():
        return
    try:
        older = NetworkScorer.load(out).model
    except GaitgateError:  # some other release may yet read it
        older = sha256(out.read_bytes()).hexdigest()[:12]
    if older != model:
        aside = out.replace(out.with_stem(f"{out.stem}.{older}"))
        report(f"Kept the older {out.name} as {aside}, since templates made with it still need it")


def _fit(
    corpus: Corpus, climbs: Corpus | None, recipe: Recipe, rng: np.random.Generator, report: Report
) -> Network:
    if climbs:
        both = len({*climbs.names} & {*corpus.names})
        report(f"{both} of the {len(climbs.names)} people on stairs are known on the level too")
    everyone = rng.permutation(len(corpus.names))
    fewest = max(4, 2 * recipe.folds)
    if len(everyone) < fewest:
        raise GaitgateError(f"That needs at least {fewest} people; give more, or fewer folds.")
    folds = np.array_split(everyone, recipe.folds) if recipe.folds else []
    if recipe.folds == 1:
        folds = [everyone[: max(2, round(SET_ASIDE * len(everyone)))]]
    fits = []
    for number, watched in enumerate(folds, 1):
        fits.append(fit(corpus, recipe, np.setdiff1d(everyone, watched), watched, report, climbs))
        report(f"Fold {number}/{len(folds)}: EER {fits[-1].error:.1%} on {len(watched)} people")
    if len(fits) == 1:
        return fits[0].network
    report("Fitting on everyone")
    epochs = round(np.median([f.epochs for f in fits])) if fits else recipe.epochs
    recipe = replace(recipe, epochs=epochs)
    return fit(corpus, recipe, np.sort(everyone), everyone[:0], report, climbs).network
