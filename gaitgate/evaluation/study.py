"""Tries everyone in a folder of recordings against everyone, across sessions."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from gaitgate.errors import GaitgateError
from gaitgate.evaluation.folders import LAYOUTS, read_folder
from gaitgate.evaluation.metrics import Trial
from gaitgate.evaluation.scoring import enrolment_of
from gaitgate.evaluation.views import f_ratio, principal_components, spectra
from gaitgate.recognition.evidence import THIEF_SHARE
from gaitgate.recognition.owner import Owner
from gaitgate.recognition.samples import Samples
from gaitgate.recognition.scorers import Scorer
from gaitgate.recognition.scorers.network import unit
from gaitgate.recognition.trials import Analysis, analyse
from gaitgate.recognition.windows import LONGEST_GAP, Floats

ENROL_SECONDS = 60
MOST_PROBES = 30  # of one person, so that nobody's long walks outweigh the rest


@dataclass(slots=True)
class Study:
    scorer: Scorer
    seconds: int
    trials: list[Trial] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)  # of enrolments
    passed_over: int = 0  # probes with no walking in them
    thieves_ever_in: list[bool] = field(default_factory=list)  # for each of their trials
    spectra: dict[str, Floats] = field(default_factory=dict)
    summaries: list[tuple[str, Floats]] = field(default_factory=list)
    rates: list[float] = field(default_factory=list)  # of the probes, in Hz

    def figures(self) -> dict[str, Any]:
        return {
            "scorer": self.scorer.name,
            "model": self.scorer.model,
            "method": (
                f"Each person enrols on the first {ENROL_SECONDS} s of their first session. Up to"
                f" {MOST_PROBES} probes of {self.seconds} s are cut from their later sessions, and"
                " each is tried against everyone enrolled, with the gate's default settings."
            ),
            "left_out": self.left_out,
            "warnings": self.warnings,
            "passed_over_probes": self.passed_over,
            "thief_ever_in": float(np.mean(self.thieves_ever_in)),
            "f_ratio": f_ratio(list(self.spectra.values()), float(np.median(self.rates)) / 2),
            "pca": principal_components(self.summaries),
        }


def run_study(folder: Path, scorer: Scorer, seconds: int) -> Study:
    study = Study(scorer, seconds)
    owners: dict[str, Owner] = {}
    probes: list[tuple[str, Analysis]] = []
    for person, sessions in read_folder(folder, study.left_out):
        if len(sessions) == 1:
            study.left_out.append(f"{person} as an owner: one session, so only tried as a thief")
        elif sessions:
            try:
                owners[person] = _enrol(study, person, sessions.pop(0))
            except GaitgateError as error:
                study.left_out.append(f"{person} as an owner: {error}")
        cuts = [cut for walks in sessions for walk in walks for cut in unbroken_cuts(walk, seconds)]
        # A phone at rest is nobody's try at the gate. Any walking at all makes it one.
        walked = [(cut, found) for cut in cuts if len(found := spectra(cut))]
        study.passed_over += len(cuts) - len(walked)
        picks = np.linspace(0, len(walked) - 1, min(len(walked), MOST_PROBES)).round()
        if chosen := [walked[int(n)] for n in picks]:
            probes += [(person, analyse(scorer, cut)) for cut, _ in chosen]
            study.rates += [len(cut) / seconds for cut, _ in chosen]
            study.spectra[person] = np.concatenate([found for _, found in chosen])
        elif sessions:
            lacking = "walking" if cuts else f"unbroken {seconds} s"
            study.left_out.append(f"{person} as a walker: no {lacking} to try")
    if len(study.spectra) < 2 or not owners.keys() & study.spectra.keys():
        raise GaitgateError(
            f"{folder}: need walks of at least two people, one of them in two sessions, laid out"
            f" as {LAYOUTS}." + "".join(f"\nLeft out: {note}" for note in study.left_out[:10])
        )
    for n, (person, analysis) in enumerate(probes):
        if (summary := analysis.moments[-1].summary) is not None:
            study.summaries.append((person, unit(summary[: scorer.width])))
        for name, owner in owners.items():
            last = owner.judge("", analysis.moments[-1], THIEF_SHARE)
            study.trials.append(Trial(name, person, str(n), last.score, last.verdict))
            if name != person:
                ever = any(owner.admits(moment, THIEF_SHARE) for moment in analysis.moments)
                study.thieves_ever_in.append(ever)
    return study


def _enrol(study: Study, person: str, walks: list[Samples]) -> Owner:
    enrolment = enrolment_of(study.scorer, first_minute(walks))
    template, progress = enrolment.template(), enrolment.progress()
    if not progress.complete:
        study.warnings.append(
            f"{person}: Enrolled on only {int(progress.seconds)} s of walking, where the gate"
            f" asks for {progress.wanted_seconds:.0f}."
        )
    if warning := enrolment.warning(template):
        study.warnings.append(f"{person}: {warning}")
    return Owner(study.scorer, [template])


def first_minute(walks: list[Samples]) -> Iterator[Samples]:
    left = float(ENROL_SECONDS)
    for walk in walks:
        steps = np.diff(walk.t, prepend=walk.t[0])
        elapsed = np.where(steps > LONGEST_GAP, 0, steps).cumsum()
        if left > 0:
            yield walk[elapsed < left]
        left -= elapsed[-1]


def unbroken_cuts(walk: Samples, seconds: int) -> Iterator[Samples]:
    for rows in np.split(np.arange(len(walk)), np.flatnonzero(np.diff(walk.t) > LONGEST_GAP) + 1):
        t = walk.t[rows]
        for start in np.arange(t[0], t[-1] - seconds, seconds):
            first, last = rows[0] + t.searchsorted([start, start + seconds])
            yield walk[first:last]
