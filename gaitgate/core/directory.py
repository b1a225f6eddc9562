"""Who lives here, with which phones, and who may pass which gate when."""

from dataclasses import dataclass, field
from datetime import datetime, tzinfo

from gaitgate.recognition.evidence import Template

MINUTES_A_DAY = 24 * 60
MINUTES_A_WEEK = 7 * MINUTES_A_DAY
CLOCK_SET_AFTER = 1_735_689_600  # 2025; a machine that boots offline may think it is 1970


@dataclass(frozen=True, slots=True)
class Permission:
    gate: str
    # Half-open spans, in minutes since Monday 00:00 local time. A span may run past the week's
    # end (Sunday night into Monday). None means always.
    hours: tuple[tuple[int, int], ...] | None = None
    starts: float | None = None  # Unix time
    expires: float | None = None


@dataclass(slots=True)
class Phone:
    name: str
    resident: str
    beacons: tuple[str, ...] = field(default=(), repr=False)  # may hold secret keys
    key: bytes | None = field(default=None, repr=False)  # with a key, only signed frames count
    rssi_offset: float = 0.0  # added to this phone's sightings
    revoked: bool = False
    stolen: bool = False
    failures: int = 0  # failed approaches in a row


@dataclass(slots=True)
class Resident:
    name: str
    phones: tuple[Phone, ...] = ()
    permissions: tuple[Permission, ...] = ()
    templates: tuple[Template, ...] = field(default=(), repr=False)
    revoked: bool = False


@dataclass(slots=True)
class Directory:
    residents: dict[str, Resident] = field(default_factory=dict)
    phones: dict[str, Phone] = field(default_factory=dict)
    lockdown: bool = False

    def put(self, resident: Resident) -> None:
        self.remove(resident.name)
        self.residents[resident.name] = resident
        self.phones.update((phone.name, phone) for phone in resident.phones)

    def remove(self, name: str) -> None:
        if resident := self.residents.pop(name, None):
            for phone in resident.phones:
                # The name may have passed to someone else's phone since.
                if self.phones.get(phone.name) is phone:
                    del self.phones[phone.name]

    def refusal(
        self, name: str, phone_name: str | None, gate: str, wall: float, zone: tzinfo | None
    ) -> str | None:
        """Why this resident may not pass this gate now, or None if they may."""
        resident = self.residents.get(name)
        if self.lockdown:
            return "the building is locked down"
        if resident is None or resident.revoked:
            return "the resident's access was revoked"
        if phone_name is not None:
            phone = self.phones.get(phone_name)
            if phone is None or phone.revoked or phone.resident != name:
                return "the phone was revoked"
            if phone.stolen:
                return "the phone was reported stolen"
        reasons = [_lapse(p, wall, zone) for p in resident.permissions if p.gate == gate]
        if not reasons:
            return "no permission for this gate"
        return None if None in reasons else reasons[-1]


def _lapse(permission: Permission, wall: float, zone: tzinfo | None) -> str | None:
    if wall < CLOCK_SET_AFTER and (permission.hours or permission.expires is not None):
        return "this machine's clock has not been set"
    if permission.starts is not None and wall < permission.starts:
        return "the permission has not started yet"
    if permission.expires is not None and wall >= permission.expires:
        return "the permission has expired"
    if permission.hours is None:
        return None
    local = datetime.fromtimestamp(wall, zone)
    minute = local.weekday() * MINUTES_A_DAY + local.hour * 60 + local.minute
    if any((minute - start) % MINUTES_A_WEEK < end - start for start, end in permission.hours):
        return None
    return "outside the permitted hours"
