"""Judges trials of recorded files, reading and embedding each file once."""

from collections.abc import Iterable
from copy import copy
from functools import cache
from hashlib import sha256
from pathlib import Path

from gaitgate.edges.recordings import Unusable, read_walk
from gaitgate.errors import GaitgateError
from gaitgate.recognition.enrolment import Enrolment
from gaitgate.recognition.evidence import THIEF_SHARE, Evidence, Template, Verdict
from gaitgate.recognition.owner import Owner
from gaitgate.recognition.samples import Samples
from gaitgate.recognition.scorers import Scorer
from gaitgate.recognition.trials import Analysis, analyse
from gaitgate.recognition.walking import Strides
from gaitgate.recognition.windows import Floats


def enrol(scorer: Scorer, walks: Iterable[Samples]) -> Template:
    return enrolment_of(scorer, walks).template()


def enrolment_of(scorer: Scorer, walks: Iterable[Samples]) -> Enrolment:
    enrolment = Enrolment(scorer)
    for walk in walks:
        enrolment.add_recording(walk)
    return enrolment


def remembering(scorer: Scorer) -> Scorer:
    """The same scorer, but a walk that serves in several roles is embedded once."""
    known: dict[bytes, Floats] = {}

    def embed(strides: Strides) -> Floats:
        gyr = b"" if strides.gyr is None else strides.gyr.tobytes()
        key = sha256(strides.acc.tobytes() + gyr).digest()
        if key not in known:
            known[key] = scorer.embed(strides)
        return known[key]

    twin = copy(scorer)
    twin.embed = embed  # type: ignore[method-assign]
    return twin


def judge_files(scorer: Scorer, trials: list[tuple[tuple[Path, ...], Path]]) -> list[Evidence]:
    """A file that cannot be read is an error. One that cannot serve leaves its rows undecided."""
    scorer = remembering(scorer)

    @cache
    def walk(path: Path) -> Samples | str:
        try:
            return read_walk(path)
        except Unusable as error:
            return str(error).replace(str(path), path.name, 1)

    @cache
    def enrolled(paths: tuple[Path, ...]) -> Owner | str:
        walks = [walk(path) for path in paths]
        try:
            return Owner(scorer, [enrol(scorer, (w for w in walks if isinstance(w, Samples)))])
        except GaitgateError as error:
            return "enrolment: " + next((w for w in walks if isinstance(w, str)), str(error))

    @cache
    def analysis(path: Path) -> Analysis | str:
        probe = walk(path)
        return f"probe: {probe}" if isinstance(probe, str) else analyse(scorer, probe)

    def judge(owner: Owner | str, probe: Analysis | str) -> Evidence:
        if isinstance(owner, Owner) and isinstance(probe, Analysis):
            return owner.judge("", probe.moments[-1], THIEF_SHARE)
        reason = "; ".join(part for part in (owner, probe) if isinstance(part, str))
        return Evidence("", 0.0, 0, False, Verdict.UNDECIDED, reason)

    return [judge(enrolled(paths), analysis(probe)) for paths, probe in trials]
