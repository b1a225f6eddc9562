"""`gaitgate record`: one phone's live session, saved as a scenario."""

import asyncio
import time
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import tzlocal
import yaml

from gaitgate.core.actions import AlertKind
from gaitgate.core.directory import Phone, Resident
from gaitgate.core.events import Event, ReceiverReport, Sighting
from gaitgate.core.presence import SETTLE_S
from gaitgate.edges.admin.times import describe_hours
from gaitgate.edges.config import Config
from gaitgate.edges.files import write_private
from gaitgate.edges.motion.intake import Batch
from gaitgate.edges.motion.series import join
from gaitgate.edges.mqtt import topics
from gaitgate.edges.mqtt.listening import PhoneListener
from gaitgate.edges.mqtt.topics import Message
from gaitgate.edges.proximity.beacons import BeaconBook
from gaitgate.edges.proximity.reports import ReceiverReports
from gaitgate.edges.proximity.scanner import listen
from gaitgate.errors import BadMessage, GaitgateError

from .outcomes import Happening

# The replay's receivers must have been listening for a while, as the real ones had.
LEAD_IN_S = SETTLE_S + 2
# A phone heard this soon was probably in earshot before the recording began.
ALREADY_THERE_S = 2.0


class Recorder:
    def __init__(self, config: Config, resident: Resident, phone: Phone) -> None:
        self._config, self._resident, self._phone = config, resident, phone
        self._book = BeaconBook()
        self._book.put(phone.name, phone.beacons)
        self._reports = ReceiverReports(config.receivers, self._book)
        self._steady, self._wall = time.monotonic() - LEAD_IN_S, time.time() - LEAD_IN_S
        self._streams: list[list[tuple[float, Batch]]] = [[]]
        self._sightings: dict[str, list[list[float]]] = {}
        self._receiver_events: list[dict[str, Any]] = []
        self.happenings: list[Happening] = []
        self.listener = PhoneListener(phone, self._on_batch)

    @property
    def began_in_earshot(self) -> bool:
        return any(seen[0][0] < LEAD_IN_S + ALREADY_THERE_S for seen in self._sightings.values())

    async def record(self, seconds: float) -> None:
        also = [*self._reports.subscriptions(), topics.verdict("+"), topics.ALERT]
        async with self.listener.listening(self._config.broker, also, self._on_message):
            scans = [
                asyncio.create_task(listen(name, receiver, self._book, self._on_event))
                for name, receiver in self._config.receivers.items()
                if receiver.type == "bluetooth"
            ]
            try:
                await asyncio.sleep(seconds)
            finally:
                for scan in scans:
                    scan.cancel()

    def save(self, folder: Path) -> Path:
        """Returns the scenario file."""
        if not (self._streams[0] or self._sightings):
            raise GaitgateError(f"the phone's beacon was not heard, and {self.listener.problem}")
        folder.mkdir(mode=0o700, parents=True)
        name, config = self._phone.name, self._config
        templates = [f"template-{n}.json" for n, _ in enumerate(self._resident.templates, 1)]
        for file, template in zip(templates, self._resident.templates, strict=True):
            write_private(folder / file, msgspec.json.encode(template).decode())
        permits = [
            p for p in self._resident.permissions
            if p.gate in config.gates and (p.starts or 0) <= self._wall < (p.expires or np.inf)
        ]  # fmt: skip
        scenario = {
            "about": "A recorded session.",
            "starts": datetime.fromtimestamp(self._wall, UTC).isoformat(),
            "timezone": str(config.timezone or tzlocal.get_localzone()),
            "until": self._now(),
            "recognition": config.recognition.model_dump(),
            # Generic receivers and locks, so that playing it live can never open the real gate.
            "receivers": {receiver: {"type": "mqtt"} for receiver in config.receivers},
            "gates": {g: s.model_dump(exclude={"lock", "camera"}) for g, s in config.gates.items()},
            "residents": {
                name: {
                    "templates": templates,
                    "gates": [permit.gate for permit in permits],
                    "hours": {p.gate: describe_hours(p.hours) for p in permits if p.hours},
                    "rssi_offset": self._phone.rssi_offset,
                    "stolen": self._phone.stolen,
                    "failures": self._phone.failures,
                }
            },
            "walks": [
                self._save_walk(folder / f"motion-{number}.csv", stream)
                for number, stream in enumerate(filter(None, self._streams), 1)
            ],
            "signals": [
                {"phone": name, "receiver": receiver, "rate_hz": None, "points": points}
                for receiver, points in self._sightings.items()
            ],
            "receiver_events": self._receiver_events,
            "expect": [
                {"what": h.what, "gate": h.gate, "verdict": h.verdict} for h in self.happenings
            ],
        }
        path = folder / "scenario.yaml"
        write_private(path, yaml.safe_dump(scenario, sort_keys=False, default_flow_style=None))
        return path

    def _save_walk(self, path: Path, stream: list[tuple[float, Batch]]) -> dict[str, Any]:
        samples = join([batch.samples for _, batch in stream])
        columns = [samples.t - samples.t[0], samples.acc]
        rows = (",".join(f"{value:.6f}" for value in row) for row in np.column_stack(columns))
        write_private(path, "\n".join(["t,ax,ay,az", *rows, ""]))
        return {
            "at": stream[0][0],
            "phone": self._phone.name,
            "recording": path.name,
            # Keeps the jumps of the phone's clock between one stream and the next.
            "clock_error_s": round(float(samples.t[0]) - self._wall - stream[0][0], 3),
            "batches": [[at, len(batch.samples)] for at, batch in stream],
        }

    def _now(self) -> float:
        return round(time.monotonic() - self._steady, 3)

    def _on_batch(self, batch: Batch) -> None:
        if batch.restarted:
            self._streams.append([])
        self._streams[-1].append((self._now(), batch))

    def _on_event(self, event: Event) -> None:
        match event:
            case Sighting(receiver, _, rssi):
                self._sightings.setdefault(receiver, []).append([self._now(), max(rssi, -120)])
            case ReceiverReport(receiver, listening):
                # Those that were online before we began need no event.
                if not listening or any(e["receiver"] == receiver for e in self._receiver_events):
                    report = {"at": self._now(), "receiver": receiver, "online": listening}
                    self._receiver_events.append(report)

    def _on_message(self, message: Message) -> None:
        with suppress(BadMessage):
            events = self._reports.decode(message, time.time())
            for event in events or ():
                self._on_event(event)
            if events is None:
                happening = Happening.heard(message.payload, self._now())
                if happening.phone == self._phone.name or happening.what == AlertKind.RECEIVER_DEAF:
                    self.happenings.append(happening)
