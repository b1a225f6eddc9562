"""What `gaitgate evaluate` does not measure: long walks, handovers, stairs, replays and more.

    python benchmarks/accuracy.py STUDY FOLDER...

Each FOLDER is laid out as for `gaitgate evaluate`. For `rest` and `stairs`, it lies inside a folder
of the same people's level walks, and its sessions' names begin as in RESTING and CLIMBING.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path

import click
import numpy as np
from faults import FAULTS

from gaitgate.edges.motion.series import join
from gaitgate.edges.recordings import read_recording, read_walk
from gaitgate.errors import GaitgateError
from gaitgate.evaluation.scoring import enrol, remembering
from gaitgate.evaluation.study import first_minute, unbroken_cuts
from gaitgate.recognition.evidence import Evidence, Template, Verdict
from gaitgate.recognition.recogniser import Recogniser
from gaitgate.recognition.samples import Samples
from gaitgate.recognition.scorers import Scorer, load_scorer
from gaitgate.recognition.trials import analyse, judge, judge_last
from gaitgate.recognition.walking import find_strides
from gaitgate.recognition.windows import cut, stack
from gaitgate.training.corpus import People, read_people, without_gyroscope
from gaitgate.training.halves import halves_error

Shares = Iterator[tuple[str, float]]  # what was counted, and whether it happened
Change = Callable[[Samples], Samples]
RESTING = ("sit", "stand", "std", "lying")
CLIMBING = ("up", "dws", "down", "stairs")
RNG = np.random.default_rng(0)


def pieces(sessions: list[list[Samples]], seconds: int, most: int = 12) -> list[Samples]:
    found = [p for walks in sessions for walk in walks for p in unbroken_cuts(walk, seconds)]
    return found[:: len(found) // most + 1]


def enrolled(scorer: Scorer, people: People) -> dict[str, Template]:
    templates = {}
    for name, sessions in people.items():
        with suppress(GaitgateError):  # too little walking
            templates[name] = enrol(scorer, first_minute(sessions[0]))
    return templates


def admitted(evidence: Evidence) -> bool:
    return evidence.verdict is Verdict.LEGITIMATE


def accused(evidence: Evidence) -> bool:
    return evidence.verdict is Verdict.COUNTERFEIT


def over_time(scorer: Scorer, people: People, sent: Change = FAULTS["none"]) -> Shares:
    """Whoever is admitted at any second counts as in, as if they waited at the gate throughout."""
    templates = enrolled(scorer, people)
    for walker, sessions in people.items():
        for walk in pieces(sessions[1:], 60) or pieces(sessions[1:], 30):
            analysis = analyse(scorer, sent(walk))
            for name, template in templates.items():
                evidence = judge(scorer, [template], analysis)
                times = [e.at - walk.t[0] for e in evidence if admitted(e)]
                who = "owner" if name == walker else "thief"
                yield f"{who} ever accused", any(map(accused, evidence))
                for seconds in (5, 10, 30, 60):
                    if walk.t[-1] - walk.t[0] > seconds - 1:
                        yield f"{who} in by {seconds:2} s", min(times, default=99) <= seconds


def stop_and_go(scorer: Scorer, people: People) -> Shares:
    """As `time`, but the stream breaks off after every 7 s, so that each stretch is a new try."""

    def broken(walk: Samples) -> Samples:
        return walk[(walk.t - walk.t[0]) % 8.5 < 7]

    return over_time(scorer, people, broken)


def thieves(scorer: Scorer, people: People) -> Shares:
    """The thieves of `time`, from everyone's first session too, for sets that have no second."""
    templates = enrolled(scorer, people)
    for walker, sessions in people.items():
        for seconds in (10, 30):
            for analysis in (analyse(scorer, walk) for walk in pieces(sessions, seconds)):
                for name in sorted(templates.keys() - {walker}):
                    evidence = judge(scorer, [templates[name]], analysis)
                    yield f"thief in by {seconds} s", any(map(admitted, evidence))


def handover(scorer: Scorer, people: People) -> Shares:
    """The owner's 30 s, then 8 s of someone else, counting only owners who had been admitted."""
    for owner, template in enrolled(scorer, people).items():
        walks = pieces(people[owner][1:], 31)
        walks = [w for w in walks if admitted(judge_last(scorer, [template], analyse(scorer, w)))]
        for thief in sorted(people.keys() - {owner}) if walks else ():
            options = pieces(people[thief][1:], 8)
            for pause in (0, 1, 3):
                first, then = walks[RNG.integers(len(walks))], options[RNG.integers(len(options))]
                # From 29 to 31 s, so that the snatch falls anywhere between two embedded windows.
                first = first[first.t > first.t[0] + RNG.uniform(0, 2)]
                rest = first.t[-1] + np.arange(1, 50 * pause + 2) / 50
                gravity = np.tile(first.acc.mean(axis=0), (len(rest) - 1, 1))
                still = Samples(rest[:-1], gravity, 0 * gravity)
                both = join([first, still, replace(then, t=then.t - then.t[0] + rest[-1])])
                last = judge_last(scorer, [template], analyse(scorer, both))
                yield f"legitimate after a pause of {pause} s", admitted(last)


def second_day(scorer: Scorer, people: People) -> Shares:
    """Adds a template of the second session's first minute, and tries everything after it."""
    first = enrolled(scorer, people)
    second = {name: enrol(scorer, first_minute(s[1])) for name, s in people.items()}
    for walker, sessions in people.items():
        opening = list(first_minute(sessions[1]))
        walk, *others = sessions[1][len(opening) - 1 :]
        rest = [walk[walk.t > opening[-1].t[-1]], *others]
        for probe in pieces([[w for w in rest if len(w)], *sessions[2:]], 10):
            analysis = analyse(scorer, probe)
            for name in people:
                for label, templates in (
                    ("one", [first[name]]),
                    ("two", [first[name], second[name]]),
                ):
                    who = "owner" if name == walker else "thief"
                    yield (
                        f"{who} in with {label}",
                        admitted(judge_last(scorer, templates, analysis)),
                    )


def pooled(scorer: Scorer, people: People) -> Shares:
    """Whole sessions, in one template or in one each. The later half of the sessions are tried."""
    usable = min(map(len, people.values())) // 2
    tried = {name: pieces(sessions[usable:], 30, 24) for name, sessions in people.items()}
    analyses = [(name, analyse(scorer, walk)) for name in tried for walk in tried[name]]
    for name, sessions in people.items():
        for count in (n for n in (1, 2, 3, 5, 8) if n <= usable):
            for label, templates in (
                ("one template", [enrol(scorer, chain(*sessions[:count]))]),
                ("one each", [enrol(scorer, session) for session in sessions[:count]]),
            ):
                for walker, analysis in analyses:
                    who = "owner" if name == walker else "thief"
                    got_in = any(map(admitted, judge(scorer, templates, analysis)))
                    yield f"{who} in by 30 s, {count} sessions, {label}", got_in


def halves(scorer: Scorer, people: People) -> Shares:
    firsts = [sessions[0][0] for sessions in without_gyroscope(people).values()]
    walks = [scorer.embed(find_strides(stack(cut(walk)))[1]) for walk in firsts]
    apart = [walk[::4] for walk in walks]  # so that no probe overlaps an enrolled window
    for windows in (1, 3):
        yield f"EER, random halves, {4 * windows:2} s", halves_error(scorer, apart, windows)
    for seconds in (4, 10, 30):
        error = halves_error(scorer, walks, seconds - 3, shuffled=False)
        yield f"EER, earlier and later half, {seconds:2} s", error


def replays(scorer: Scorer, people: People) -> Shares:
    """Every new walk is checked against all before it; then parts are sent again, disguised."""
    for name, template in enrolled(scorer, people).items():
        recogniser = Recogniser(scorer)
        recogniser.set_templates(name, [template])
        for walk in pieces(people[name][1:], 20, 100):
            new = stream(recogniser, name, walk)
            yield "new walks taken for replays", any(e.replayed for e in new)
            yield "new walks held back a second", any("earlier walk" in e.reason for e in new)
            seen = recogniser.seen_walks(name)
            part = walk[walk.t > walk.t[0] + RNG.uniform(0, 10)]
            for noise in (0, 0.05, 0.1, 0.2) if any(map(admitted, new)) else ():
                turn = np.eye(3) * RNG.uniform(0.9, 1.1)
                # Turned out of the screen's plane, it would be as well named, and score lower.
                turn[:2, :2] @= np.linalg.qr(RNG.normal(size=(2, 2)))[0]
                acc = part.acc @ turn + RNG.normal(0, noise, part.acc.shape)
                again = stream(recogniser, name, Samples(part.t + 1e6, acc.astype(np.float32)))
                recogniser.set_seen_walks(name, seen)
                yield f"replays named, noise {noise:.2f}", any(e.replayed for e in again)
                yield f"replays admitted, noise {noise:.2f}", any(map(admitted, again))


def stream(recogniser: Recogniser, phone: str, walk: Samples) -> list[Evidence]:
    recogniser.interrupt(phone)
    recogniser.feed(phone, walk)
    return recogniser.step()


def rest(scorer: Scorer, folder: Path) -> Shares:
    """Against everyone who walks in the folder above."""
    templates = enrolled(scorer, read_people(folder.resolve().parent, lambda _: None))
    for path in sorted(folder.iterdir()):
        if path.stem.split("__")[1].startswith(RESTING):
            for part in read_recording(path).parts:
                analysis = analyse(scorer, part)
                verdicts = [judge(scorer, [t], analysis) for t in templates.values()]
                for second in zip(*verdicts, strict=True):
                    yield "seconds taken for walking", second[0].walking
                    for verdict in (Verdict.LEGITIMATE, Verdict.COUNTERFEIT):
                        yield f"seconds {verdict}", any(e.verdict is verdict for e in second)


def stairs(scorer: Scorer, folder: Path) -> Shares:
    """Owners who enrolled on the level and climb, or the reverse; and thieves on their stairs."""
    above = folder.resolve().parent
    walkers = without_gyroscope(read_people(above, lambda _: None))
    level = enrolled(scorer, walkers)
    for kind in CLIMBING:
        people: People = defaultdict(lambda: [[]])
        for path in sorted(folder.glob(f"*__{kind}*")):
            walk = read_walk(path)
            people[f"{above.name}/{path.stem.split('__')[0]}"][0].append(replace(walk, gyr=None))
        climbed = enrolled(scorer, people)
        for owner in sorted(climbed.keys() & level.keys()):
            for walk in pieces(walkers[owner], 20, 1):
                evidence = judge(scorer, [climbed[owner]], analyse(scorer, walk))
                yield "owner from stairs ever accused", any(map(accused, evidence))
        for walker, [walks] in people.items():
            for analysis in (analyse(scorer, walk) for walk in walks):
                if walker in level:
                    evidence = judge(scorer, [level[walker]], analysis)
                    yield "owner ever accused on stairs", any(map(accused, evidence))
                for name in sorted(climbed.keys() - {walker}):
                    evidence = judge(scorer, [climbed[name]], analysis)
                    yield f"thief ever in, {kind}", any(map(admitted, evidence))


OF_FOLDERS = {"rest": rest, "stairs": stairs}
STUDIES = {
    "time": over_time,
    "stops": stop_and_go,
    "thieves": thieves,
    "handover": handover,
    "second-day": second_day,
    "pooled": pooled,
    "halves": halves,
    "replays": replays,
}


@click.command(help=__doc__)
@click.argument("study", type=click.Choice([*STUDIES, *OF_FOLDERS]))
@click.argument("folders", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--scorer", "name", default="embedding")
@click.option("--gyroscope", is_flag=True, help="Use it where it was recorded.")
@click.option("--fault", type=click.Choice(list(FAULTS)), default="none", help="Of every phone.")
def main(study: str, folders: tuple[Path, ...], name: str, gyroscope: bool, fault: str) -> None:
    scorer = remembering(load_scorer(name))
    for folder in folders:
        if study in OF_FOLDERS:
            shares = OF_FOLDERS[study](scorer, folder)
        else:
            people = read_people(folder, lambda _: None)
            people = people if gyroscope else without_gyroscope(people)
            people = {n: [list(map(FAULTS[fault], s)) for s in p] for n, p in people.items()}
            sessions = 1 if study == "thieves" else 2
            shares = STUDIES[study](scorer, {n: s for n, s in people.items() if len(s) >= sessions})
        found = defaultdict(list)
        for label, value in shares:
            found[label].append(value)
        for label, values in sorted(found.items()):
            click.echo(f"{folder.name:10} {label:38} {np.mean(values):7.2%} of {len(values)}")


if __name__ == "__main__":
    main()
