"""The latest word from recognition on each phone, and how it got there."""

from collections import deque

from gaitgate.recognition.evidence import Evidence

# Covers a one-second batch, the wait for a late one, and scoring.
EVIDENCE_FRESH_S = 3.0
TRACE_POINTS = 60


class Walks:
    def __init__(self) -> None:
        self._latest: dict[str, Evidence] = {}
        self._walked: dict[str, Evidence] = {}
        self._traces: dict[str, deque[tuple[float, float]]] = {}

    def add(self, evidence: Evidence) -> None:
        phone = evidence.phone
        earlier = self._latest.get(phone)
        if earlier is None or earlier.walk != evidence.walk:
            self._traces[phone] = deque(maxlen=TRACE_POINTS)
        self._latest[phone] = evidence
        if evidence.walking:  # between walks, the last score is only repeated
            self._walked[phone] = evidence
            if evidence.score is not None:
                self._traces[phone].append((evidence.seconds, evidence.score))

    def fresh(self, phone: str, now: float) -> Evidence | None:
        evidence = self._latest.get(phone)
        return evidence if evidence and abs(now - evidence.at) <= EVIDENCE_FRESH_S else None

    def last_walked(self, phone: str) -> Evidence | None:
        return self._walked.get(phone)

    def trace(self, phone: str) -> tuple[tuple[float, float], ...]:
        """(seconds of walking, score) over the current walk."""
        return tuple((round(t, 1), round(score, 2)) for t, score in self._traces.get(phone, ()))

    def forget(self, phone: str) -> None:
        self._latest.pop(phone, None)
        self._walked.pop(phone, None)
        self._traces.pop(phone, None)
