"""Reads folders of recordings, and draws stretches of walking from them."""

from collections.abc import Container
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gaitgate.errors import GaitgateError
from gaitgate.evaluation.folders import LAYOUTS, read_folder
from gaitgate.recognition.samples import Samples
from gaitgate.recognition.walking import Strides, find_strides
from gaitgate.recognition.windows import Doubles, Indices, cut, stack
from gaitgate.training.augment import slow_phone
from gaitgate.training.recipe import Report

People = dict[str, list[list[Samples]]]  # FOLDER/PERSON: sessions, each a list of recordings

FEWEST_WINDOWS = 10
MINOR_WEIGHT = 0.25  # of people who were not recorded by a phone in a trouser pocket
NEARBY = 3  # seconds either side, from which a stretch's windows come


def read_people(folder: Path, report: Report) -> People:
    notes = list[str]()
    prefix = folder.resolve().name
    people = {f"{prefix}/{person}": sessions for person, sessions in read_folder(folder, notes)}
    for note in notes[:5]:
        report(f"Left out: {note}")
    if not (count := sum(map(bool, people.values()))):
        raise GaitgateError(f"{folder}: found no usable recordings laid out as {LAYOUTS}.")
    report(f"{folder}: {count} people; {len(notes)} files or folders left out")
    return people


def with_gyroscope(people: People) -> set[str]:
    """Those whose gyroscope works for most of their walking."""
    found = set()
    for name, sessions in people.items():
        walks = [walk for walks in sessions for walk in walks]
        if any(walk.gyr is not None for walk in walks):
            works = np.concatenate([strides_of(walk).gyroscope_works() for walk in walks])
            if works.sum() >= max(len(works) / 2, FEWEST_WINDOWS):
                found.add(name)
    return found


def without_gyroscope(people: People) -> People:
    return {
        name: [[Samples(walk.t, walk.acc) for walk in walks] for walks in sessions]
        for name, sessions in people.items()
    }


@dataclass(frozen=True, slots=True)
class Corpus:
    """Windows of walking, in order of person, recording and time."""

    names: list[str]
    weights: Doubles  # by name
    strides: Strides
    person: Indices
    recording: Indices
    copied: NDArray[np.bool_]  # the same walk again, as a slow phone would have sent it

    @classmethod
    def of(
        cls,
        people: People,
        minor: Container[str],
        rng: np.random.Generator,
        gyroscope: bool = False,
    ) -> Corpus:
        """With `gyroscope`, only those windows in which it works; otherwise it is left out."""
        names: list[str] = []
        parts: list[tuple[int, bool, Strides]] = []
        for name, sessions in people.items():
            found = [
                (len(names), copied, _walking(version, gyroscope))
                for walks in sessions
                for walk in walks
                if walk.gyr is not None or not gyroscope
                for copied, version in ((False, walk), (True, slow_phone(walk, rng)))
            ]
            if sum(len(strides) for _, copied, strides in found if not copied) >= FEWEST_WINDOWS:
                names.append(name)
                parts += found
        if not names:
            raise GaitgateError(f"Nobody's recordings hold {FEWEST_WINDOWS + 3} s of walking.")
        persons, copies, walks = zip(*parts, strict=True)
        sizes = [len(walk) for walk in walks]
        columns = ["acc", "period", "regularity"] + ["gyr"] * gyroscope
        return cls(
            names,
            np.array([MINOR_WEIGHT if name in minor else 1 for name in names], float),
            Strides(*[np.concatenate([getattr(walk, name) for walk in walks]) for name in columns]),
            np.repeat(persons, sizes),
            np.repeat(np.arange(len(walks)), sizes),
            np.repeat(copies, sizes),
        )

    def draw(
        self, people: Indices, windows: int, rng: np.random.Generator, reach: int = NEARBY
    ) -> Strides:
        """For each of `people` in turn, `windows` windows from one moment of one recording."""
        anchor = rng.integers(*_span(self.person, people))
        first, end = _span(self.recording, self.recording[anchor])
        rows = anchor + rng.integers(-reach, reach + 1, (windows, len(people)))
        return self.strides[rows.clip(first, end - 1).T.ravel()]

    def groups(self) -> list[Indices]:
        """The people who count in full, and then those of each minor folder."""
        folders = np.array([name.partition("/")[0] for name in self.names])
        major = self.weights == self.weights.max()
        minors = [folders == name for name in np.unique(folders[~major])]
        return [np.flatnonzero(group) for group in (major, *minors)]

    def without_copies(self) -> Corpus:
        rows = np.flatnonzero(~self.copied)
        columns = self.strides[rows], self.person[rows], self.recording[rows], self.copied[rows]
        return Corpus(self.names, self.weights, *columns)

    def as_recorded(self, person: int) -> Strides:
        return self.strides[np.flatnonzero((self.person == person) & ~self.copied)]


def strides_of(walk: Samples) -> Strides:
    return find_strides(stack(cut(walk)))[1]


def _walking(walk: Samples, gyroscope: bool) -> Strides:
    strides = strides_of(walk if gyroscope else Samples(walk.t, walk.acc))
    return strides[np.flatnonzero(strides.gyroscope_works())] if gyroscope else strides


def _span(ordered: Indices, values: Indices) -> tuple[Indices, Indices]:
    return ordered.searchsorted(values), ordered.searchsorted(values, "right")
