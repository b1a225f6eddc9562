"""Judges many phones' live streams at once. Does no I/O and reads no clock."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import chain, islice

from gaitgate.errors import GaitgateError
from gaitgate.recognition.enrolment import USABLE_SECONDS
from gaitgate.recognition.evidence import Evidence, Template, Verdict
from gaitgate.recognition.replays import MOST_BYTES, ReplayWatch
from gaitgate.recognition.samples import Samples
from gaitgate.recognition.scorers.base import Scorer
from gaitgate.recognition.walks import Owner, Second, WalkFollower, examine
from gaitgate.recognition.windows import Windower, take


@dataclass(slots=True)
class _Stream:
    owner: Owner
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
        self._templates: dict[str, list[Template]] = {}  # unpacked only while the phone streams
        self._streams: dict[str, _Stream] = {}
        self._next_walk: dict[str, int] = {}  # so that no number returns after an interruption
        self._seen: dict[str, bytearray] = {}
        self._due: dict[str, _Stream] = {}

    def set_templates(self, phone: str, templates: Iterable[Template]) -> None:
        self._templates[phone] = list(templates)
        if stream := self._streams.get(phone):
            stream.owner = Owner(self.scorer, self._templates[phone])

    def forget(self, phone: str) -> None:
        self.interrupt(phone)
        self._templates.pop(phone, None)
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
            owner = Owner(self.scorer, self._templates.get(phone, []))
            stream = self._streams[phone] = _Stream(owner, follower)
        if stream.windower.add(samples):
            self._due[phone] = stream

    @property
    def has_work(self) -> bool:
        return bool(self._due)

    def step(self, most_phones: int | None = None) -> list[Evidence]:
        """One piece of evidence for each new second of each phone, in time order for each."""
        if not self._due or most_phones == 0:
            return []
        due = [(phone, self._due.pop(phone)) for phone in list(islice(self._due, most_phones))]
        ticks = take([stream.windower for _, stream in due])
        seconds = iter(examine(self.scorer, list(chain(*ticks)), self._catch_replays))
        evidence = []
        for (phone, stream), own in zip(due, ticks, strict=True):
            for second in islice(seconds, len(own)):
                found = stream.owner.judge(phone, stream.follower.follow(second), self.thief_share)
                if self._catch_replays:
                    found = self._screen(found, stream.watch, second)
                evidence.append(found)
        return evidence

    def _screen(self, found: Evidence, watch: ReplayWatch, second: Second) -> Evidence:
        """Holds a replay back, and remembers any other walking that could one day be admitted."""
        seen = self._seen.setdefault(found.phone, bytearray())
        owner = found.verdict is Verdict.LEGITIMATE
        watch.check(seen, second.tick.window, found.walk if found.walking else None, owner)
        useless = watch.replayed or found.verdict is Verdict.COUNTERFEIT
        watch.remember(seen, None if useless else second.fingerprint)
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
        self._seen[phone] = bytearray(data[-MOST_BYTES:])
