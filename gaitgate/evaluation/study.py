"""Tries everyone in a folder of recordings against everyone, across sessions."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from gaitgate.edges.recordings import read_walk
from gaitgate.errors import GaitgateError
from gaitgate.evaluation.metrics import Trial
from gaitgate.evaluation.scoring import enrol
from gaitgate.evaluation.views import f_ratio, principal_components, spectra
from gaitgate.recognition.evidence import Template
from gaitgate.recognition.samples import Samples
from gaitgate.recognition.scorers import Scorer
from gaitgate.recognition.scorers.network import unit
from gaitgate.recognition.trials import Analysis, analyse, judge_last
from gaitgate.recognition.windows import LONGEST_GAP, Floats

ENROL_SECONDS = 60
MOST_PROBES = 30  # of one person, so that nobody's long walks outweigh the rest


@dataclass(slots=True)
class Study:
    scorer: Scorer
    seconds: int
    trials: list[Trial] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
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
            "f_ratio": f_ratio(list(self.spectra.values()), float(np.median(self.rates)) / 2),
            "pca": principal_components(self.summaries),
        }


def run_study(folder: Path, scorer: Scorer, seconds: int) -> Study:
    study = Study(scorer, seconds)
    templates: dict[str, Template] = {}
    probes: list[tuple[str, Analysis]] = []
    for person, files in find_sessions(folder).items():
        sessions = [
            walks for paths in files if (walks := read_session(paths, folder, study.left_out))
        ]
        if len(sessions) == 1:
            study.left_out.append(f"{person} as an owner: one session, so only tried as a thief")
        elif sessions:
            try:
                templates[person] = enrol(scorer, first_minute(sessions.pop(0)))
            except GaitgateError as error:
                study.left_out.append(f"{person} as an owner: {error}")
        cuts = [cut for walks in sessions for walk in walks for cut in unbroken_cuts(walk, seconds)]
        if picks := np.linspace(0, len(cuts) - 1, min(len(cuts), MOST_PROBES)).round().tolist():
            probes += [(person, analyse(scorer, cuts[int(n)])) for n in picks]
            study.rates += [len(cuts[int(n)]) / seconds for n in picks]
            study.spectra[person] = np.concatenate([spectra(cuts[int(n)]) for n in picks])
        elif sessions:
            study.left_out.append(f"{person} as a walker: no unbroken {seconds} s to try")
    if len(study.spectra) < 2 or not templates.keys() & study.spectra.keys():
        raise GaitgateError(
            f"{folder}: need walks of at least two people, one of them in two sessions, laid out"
            " as PERSON/SESSION/FILE, PERSON/FILE or PERSON__SESSION__N.csv."
            + "".join(f"\nLeft out: {note}" for note in study.left_out[:10])
        )
    for n, (person, analysis) in enumerate(probes):
        if (summary := analysis.moments[-1].summary) is not None:
            study.summaries.append((person, unit(summary[: scorer.width])))
        for owner, template in templates.items():
            evidence = judge_last(scorer, [template], analysis)
            study.trials.append(Trial(owner, person, str(n), evidence.score, evidence.verdict))
    return study


def find_sessions(folder: Path) -> dict[str, list[list[Path]]]:
    """Each person's sessions, in order of name, as lists of recordings."""
    named: dict[str, dict[str, list[Path]]] = defaultdict(lambda: defaultdict(list))
    for path in _listing(folder):
        if found := re.fullmatch(r"(.+?)__(.+?)(__.*)?", path.stem):
            named[found[1]][found[2]].append(path)
    if named:
        return {person: list(sessions.values()) for person, sessions in named.items()}
    return {
        person.name: [[s] if _is_recording(s) else _listing(s) for s in _listing(person)]
        for person in _listing(folder)
        if person.is_dir()
    }


def _listing(folder: Path) -> list[Path]:
    """With numbers in names in their own order, so that day2 comes before day10."""
    paths = [path for path in folder.iterdir() if not path.name.startswith((".", "__"))]
    return sorted(paths, key=lambda p: re.sub(r"\d+", lambda n: n[0].zfill(20), p.name.lower()))


def _is_recording(path: Path) -> bool:
    """A file, or the unzipped export of Sensor Logger or phyphox."""
    return not path.is_dir() or (path / "Metadata.csv").exists() or (path / "meta").is_dir()


def read_session(paths: list[Path], folder: Path, left_out: list[str]) -> list[Samples]:
    walks = []
    for path in paths:
        try:
            walks.append(read_walk(path))
        except GaitgateError as error:
            left_out.append(str(error).replace(str(path), str(path.relative_to(folder)), 1))
    return walks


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
