"""Judges many phones' live streams at once. Does no I/O and reads no clock."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from gaitgate.errors import GaitgateError
from gaitgate.recognition.enrolment import USABLE_SECONDS
from gaitgate.recognition.evidence import Evidence, Template, Verdict
from gaitgate.recognition.replays import ReplayWatch, fingerprints
from gaitgate.recognition.samples import Samples
from gaitgate.recognition.scorers.base import Scorer
from gaitgate.recognition.walks import Owner, WalkFollower, examine
from gaitgate.recognition.windows import Tick, Windower, stack


@dataclass(slots=True)
class _Stream:
    follower: WalkFollower
    windower: Windower = field(default_factory=Windower)
    watch: ReplayWatch = field(default_factory=ReplayWatch)


class Recogniser:
    def __init__(
        self, scorer: Scorer, thief_share: float = 0.01, catch_replays: bool = True
    ) -> None:
        if not 0 < thief_share < 1:
            raise GaitgateError(f"The thief share must lie between 0 and 1, not {thief_share}.")
        self.scorer = scorer
        self.thief_share = thief_share
        self._catch_replays = catch_replays
        self._nobody = Owner(scorer, [])
        self._owners: dict[str, Owner] = {}
        self._streams: dict[str, _Stream] = {}
        self._next_walk: dict[str, int] = {}  # so that no number returns after an interruption
        self._seen: dict[str, bytearray] = {}
        self._due: dict[str, _Stream] = {}

    def set_templates(self, phone: str, templates: Iterable[Template]) -> None:
        self._owners[phone] = Owner(self.scorer, list(templates))

    def forget(self, phone: str) -> None:
        self.interrupt(phone)
        self._owners.pop(phone, None)
        self._next_walk.pop(phone, None)
        self._seen.pop(phone, None)

    def interrupt(self, phone: str) -> None:
        """Drops the phone's current walk and frees its buffers."""
        self._due.pop(phone, None)
        if stream := self._streams.pop(phone, None):
            self._next_walk[phone] = stream.follower.walk + 1

    def feed(self, phone: str, samples: Samples) -> None:
        """The phone's next batch. Its arrays are kept, so they must not be changed afterwards."""
        stream = self._streams.get(phone)
        if stream is None:
            follower = WalkFollower(self.scorer, self._next_walk.get(phone, 0))
            stream = self._streams[phone] = _Stream(follower)
        if stream.windower.add(samples):
            self._due[phone] = stream

    def step(self) -> list[Evidence]:
        """One piece of evidence for each new second of each phone, in time order for each."""
        due, self._due = self._due, {}
        work = [(phone, s, tick) for phone, s in due.items() for tick in s.windower.take()]
        seconds = examine(self.scorer, [tick for _, _, tick in work])
        evidence = []
        for (phone, stream, _), second in zip(work, seconds, strict=True):
            owner = self._owners.get(phone, self._nobody)
            evidence.append(owner.judge(phone, stream.follower.follow(second), self.thief_share))
        if self._catch_replays:
            prints = iter(fingerprints(stack([s.tick for s in seconds if s.moving])))
            for row, ((_, stream, tick), second) in enumerate(zip(work, seconds, strict=True)):
                mark = next(prints) if second.moving else None
                evidence[row] = self._screen(evidence[row], stream.watch, tick, mark)
        return evidence

    def _screen(
        self, found: Evidence, watch: ReplayWatch, tick: Tick, mark: bytes | None
    ) -> Evidence:
        seen = self._seen.setdefault(found.phone, bytearray())
        owner = found.verdict is Verdict.LEGITIMATE
        watch.check(seen, tick.window, found.walk if found.walking else None, owner)
        useless = watch.replayed or found.verdict is Verdict.COUNTERFEIT
        watch.remember(seen, None if useless else mark)
        if watch.replayed:
            reason = "this very walk has been sent before"
            return replace(found, verdict=Verdict.UNDECIDED, reason=reason, replayed=True)
        if watch.doubtful and owner:
            return replace(found, verdict=Verdict.UNDECIDED, reason="very like an earlier walk")
        return found

    def walk_template(self, phone: str) -> Template | None:
        """A template of the current or just-ended walk, if that is long enough."""
        stream = self._streams.get(phone)
        if stream is None or stream.follower.seconds < USABLE_SECONDS:
            return None
        return stream.follower.template()

    def seen_walks(self, phone: str) -> bytes:
        """Fingerprints of the phone's past walks, to be kept across restarts."""
        return bytes(self._seen.get(phone, b""))

    def set_seen_walks(self, phone: str, data: bytes) -> None:
        self._seen[phone] = bytearray(data)
