"""Prometheus metrics. No label names a person or a phone."""

import time
from collections.abc import Iterable
from functools import partial
from typing import get_args

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    disable_created_metrics,
)

from gaitgate.core.actions import Action, Alert, AlertKind, Decision, Outcome, UnlockConfirmed
from gaitgate.core.events import Way
from gaitgate.daemon.source import EvidenceSource
from gaitgate.errors import Fault
from gaitgate.recognition.evidence import Verdict


class Metrics:
    def __init__(self) -> None:
        # They would double the time for which a scrape holds up the gates.
        disable_created_metrics()  # type: ignore[no-untyped-call]
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        self.messages = self._counter("messages", "MQTT messages received")
        self._dropped = self._counter("messages_dropped", "Messages dropped, by cause", "fault")
        self._decisions = self._counter("decisions", "Ended attempts", "gate", "way", "outcome")
        self._verdicts = self._counter("verdicts", "Walks judged at a gate", "gate", "verdict")
        self._alerts = self._counter("alerts", "Alerts raised", "gate", "kind")
        self.unlock_delay = self._histogram(
            "unlock_delay", "From decision to command", (0.002, 0.005, 0.01, 0.025, 0.1, 0.5, 2)
        )
        self._confirm_delay = self._histogram(
            "confirm_delay", "From command to the lock's confirmation", (0.1, 0.3, 1, 3, 10, 30)
        )
        self.broker_connected = self._gauge("broker_connected", "1 while the broker answers")
        self.broker_lag = self._gauge("broker_lag_seconds", "Age of our last echo from the broker")
        self.store_healthy = self._gauge("store_healthy", "1 while the database works")
        self._streaming = self._gauge("phones_streaming", "Phones heard from lately")
        self._shed = self._gauge("phones_shed", "Phones not listened to, in an overload or a flood")
        self._motion = self._counter("motion_seconds", "Motion examined, by what it held", "kind")
        self._worker_online = self._gauge("worker_online", "1 while a worker reports", "worker")
        self.listening = self._gauge("gate_listening", "1 while its receivers all listen", "gate")
        self.lock_online = self._gauge("lock_online", "0 while a lock says it is offline", "gate")
        self.camera_failed = self._gauge("camera_failed", "1 while its camera has failed", "gate")
        self._advert_at: dict[str, float] = {}
        self._silence = self._gauge(
            "receiver_silence_seconds", "Age of the last advertisement of any device", "receiver"
        )
        for fault in get_args(Fault):
            self._dropped.labels(fault)

    def expect(self, gates: Iterable[str], receivers: Iterable[str]) -> None:
        """Start each series at zero, or `increase()` would miss its first event."""
        for gauge in (self.listening, self.lock_online, self.camera_failed, self._silence):
            gauge.clear()
        for receiver in receivers:
            self._advert_at.setdefault(receiver, time.monotonic())
            self._silence.labels(receiver).set_function(partial(self._silence_of, receiver))
        for gate in gates:
            for kind in AlertKind:
                self._alerts.labels(gate, kind)
            for verdict in Verdict:
                self._verdicts.labels(gate, verdict)
            for way in Way:
                for outcome in Outcome:
                    self._decisions.labels(gate, way, outcome)

    def note_adverts(self, receivers: Iterable[str], now: float) -> None:
        self._advert_at.update(dict.fromkeys(receivers, now))

    def _silence_of(self, receiver: str) -> float:
        return time.monotonic() - self._advert_at[receiver]

    def follow(self, scoring: EvidenceSource, now: float) -> None:
        self._streaming.set(len(scoring.heard))
        self._shed.set(scoring.shed)
        counts = scoring.tally.counts
        for kind in ("walking", "other"):
            self._motion.labels(kind).inc(counts.pop(kind, 0))
        for fault, count in counts.items():
            self._dropped.labels(fault).inc(count)
        counts.clear()
        for name, online in scoring.workers_online(now).items():
            self._worker_online.labels(name).set(online)

    def count(self, action: Action) -> None:
        match action:
            case Decision():
                self._decisions.labels(action.gate, action.way, action.outcome).inc()
                if action.verdict:
                    self._verdicts.labels(action.gate, action.verdict).inc()
            case Alert():
                self._alerts.labels(action.gate or "", action.kind).inc()
            case UnlockConfirmed():
                self._confirm_delay.observe(action.after_s)

    def _counter(self, name: str, about: str, *labels: str) -> Counter:
        return Counter(name, about, labels, namespace="gaitgate", registry=self.registry)

    def _gauge(self, name: str, about: str, *labels: str) -> Gauge:
        return Gauge(name, about, labels, namespace="gaitgate", registry=self.registry)

    def _histogram(self, name: str, about: str, buckets: tuple[float, ...]) -> Histogram:
        name = f"gaitgate_{name}_seconds"
        return Histogram(name, about, buckets=buckets, registry=self.registry)
