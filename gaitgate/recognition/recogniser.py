"""Judges many phones' live streams at once. Does no I/O and reads no clock."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import islice

from gaitgate.errors import GaitgateError
from gaitgate.recognition.enrolment import USABLE_SECONDS
from gaitgate.recognition.evidence import THIEF_SHARE, Evidence, Template, Verdict
from gaitgate.recognition.owner import Owner
from gaitgate.recognition.replays import MOST_BYTES, SPAN, ReplayWatch
from gaitgate.recognition.samples import Samples
from gaitgate.recognition.scorers.base import Scorer
from gaitgate.recognition.walks import Second, WalkFollower, examine
from gaitgate.recognition.windows import Stream, Ticks, Windower


@dataclass(slots=True, eq=False)
class _Lane:
    """What phones must share to be judged in one batch."""

    scorer: Scorer
    windower: Windower


@dataclass(slots=True)
class _Live:
    """A phone that is streaming."""

    name: str
    lane: _Lane
    stream: Stream
    owner: Owner
    follower: WalkFollower
    watch: ReplayWatch
    at_rest: Evidence | None = None  # which holds for as long as the phone stays still


class Recogniser:
    def __init__(
        self, scorer: Scorer, thief_share: float = THIEF_SHARE, catch_replays: bool = True
    ) -> None:
        if not 0 < thief_share < 1:
            raise GaitgateError(f"The thief share must lie between 0 and 1, not {thief_share}.")
        self.scorer = scorer
        self.thief_share = thief_share
        self._catch_replays = catch_replays
        self._lanes: dict[tuple[Scorer, bool], _Lane] = {}
        self._templates: dict[str, list[Template]] = {}  # unpacked only while the phone streams
        self._live: dict[str, _Live] = {}
        self._next_walk: dict[str, int] = {}  # so that no number returns after an interruption
        self._seen: defaultdict[str, bytearray] = defaultdict(bytearray)
        self._due: dict[str, _Live] = {}

    def set_templates(self, phone: str, templates: Iterable[Template]) -> None:
        self._templates[phone] = list(templates)
        scorer, live = self.scorer.suited_to(self._templates[phone]), self._live.get(phone)
        if live and live.lane.scorer is scorer:
            live.owner, live.at_rest = Owner(scorer, self._templates[phone]), None
        elif live:
            self.interrupt(phone)

    def forget(self, phone: str) -> None:
        self.interrupt(phone)
        self._templates.pop(phone, None)
        self._next_walk.pop(phone, None)
        self._seen.pop(phone, None)

    def interrupt(self, phone: str) -> None:
        """Drops the phone's current walk and frees its buffers."""
        self._due.pop(phone, None)
        if live := self._live.pop(phone, None):
            live.lane.windower.close(live.stream)
            self._next_walk[phone] = live.follower.walk + 1

    def feed(self, phone: str, samples: Samples) -> None:
        """The phone's next batch."""
        if not len(samples.t):
            return
        live = self._live.get(phone)
        if live is None or not (samples.gyr is None or live.lane.windower.gyroscope):
            live = self._begin(phone, samples.gyr is not None)
        live.lane.windower.add(live.stream, samples)
        self._due[phone] = live

    def _begin(self, phone: str, gyroscope: bool) -> _Live:
        self.interrupt(phone)
        templates = self._templates.get(phone, [])
        scorer = self.scorer.suited_to(templates)
        if (lane := self._lanes.get((scorer, gyroscope))) is None:
            lane = self._lanes[scorer, gyroscope] = _Lane(scorer, Windower(gyroscope))
        follower = WalkFollower(scorer, self._next_walk.get(phone, 0))
        owner, watch = Owner(scorer, templates), ReplayWatch(phone)
        live = _Live(phone, lane, lane.windower.open(), owner, follower, watch)
        self._live[phone] = live
        return live

    @property
    def has_work(self) -> bool:
        return bool(self._due)

    def step(self, most_phones: int | None = None, first: Iterable[str] = ()) -> list[Evidence]:
        """One piece of evidence for each new second of each phone, in time order for each."""
        if not self._due or most_phones == 0:
            return []
        due = [self._due.pop(phone) for phone in first if phone in self._due]
        due += [self._due.pop(phone) for phone in list(islice(self._due, most_phones))]
        evidence = []
        for lane in self._lanes.values():
            if batch := [live for live in due if live.lane is lane]:
                evidence += self._judge(lane, batch)
        return evidence

    def _judge(self, lane: _Lane, due: list[_Live]) -> list[Evidence]:
        ticks = lane.windower.take([live.stream for live in due])
        places = ticks.stream.tolist()
        # Only of a phone's first tick is it known yet whether its follower will pass over it.
        firsts = zip(places, [-1, *places], strict=False)
        spared = {
            row
            for row, (place, before) in enumerate(firsts)
            if place != before and due[place].follower.passes_next
        }
        seconds = examine(lane.scorer, ticks, self._catch_replays, spared)
        evidence = []
        for row, place in enumerate(places):
            live, second = due[place], seconds[row]
            still = second.filled and not second.moving
            if still and live.at_rest:
                found = live.at_rest.again(second.at)
            else:
                found = live.owner.judge(live.name, live.follower.follow(second), self.thief_share)
                if self._catch_replays:
                    found = self._screen(found, live.watch, second, ticks, row)
            live.at_rest = found if still and found.resting else None
            evidence.append(found)
        return evidence

    def _screen(
        self, found: Evidence, watch: ReplayWatch, second: Second, ticks: Ticks, row: int
    ) -> Evidence:
        """Holds a replay back, and remembers any other walking that could one day be admitted."""
        seen = self._seen[found.phone]
        owner = found.verdict is Verdict.LEGITIMATE
        if watch.is_due(second.filled, found.walk if found.walking else None, owner):
            watch.check(seen, ticks.windows([row], SPAN)[0, :3], owner)
        useless = watch.replayed or found.verdict is Verdict.COUNTERFEIT
        watch.remember(seen, None if useless else second.fingerprint)
        if watch.replayed:
            reason = "this very walk has been sent before"
            return replace(found, verdict=Verdict.UNDECIDED, reason=reason, replayed=True)
        if watch.doubtful and owner:
            return replace(found, verdict=Verdict.UNDECIDED, reason="very like an earlier walk")
        return found

    def walk_template(self, phone: str) -> Template | None:
        """A template of the current or just-ended walk, if that is long enough and surely new."""
        live = self._live.get(phone)
        if live is None or live.watch.matches or live.follower.manner.seconds < USABLE_SECONDS:
            return None
        return live.follower.template()

    def seen_walks(self, phone: str) -> bytes:
        """Fingerprints of the phone's past walks, to be kept across restarts."""
        return bytes(self._seen.get(phone, b""))

    def set_seen_walks(self, phone: str, data: bytes) -> None:
        self._seen[phone] = bytearray(data[-MOST_BYTES:])
