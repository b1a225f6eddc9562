"""A scratch installation for a scenario: configuration, store, residents and logins."""

import secrets
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
import yaml

from gaitgate.edges.admin import permissions, phones, residents, templates
from gaitgate.edges.config import Config, load_config
from gaitgate.edges.files import write_private
from gaitgate.edges.mqtt.link import BrokerSettings
from gaitgate.edges.recordings import read_walk
from gaitgate.edges.store.store import Store, create_store
from gaitgate.errors import GaitgateError
from gaitgate.recognition.enrolment import Enrolment
from gaitgate.recognition.evidence import Template
from gaitgate.recognition.scorers import load_scorer

from .phone import SimulatedPhone, beacon_numbered
from .scenario import Scenario, SimulatedResident

ACTOR = "simulator"


@dataclass
class Site:
    config_file: Path
    config: Config
    phones: dict[str, SimulatedPhone]
    worker_files: list[Path] = field(default_factory=list)


def build_site(
    scenario: Scenario, folder: Path, broker: BrokerSettings | None = None, web_port: int = 9730
) -> Site:
    settings = scenario.model_dump(
        mode="json", include={"timezone", "recognition", "receivers", "gates"}, exclude_none=True
    )
    write_private(folder / "lock.key", secrets.token_hex(32))
    for name, gate in settings["gates"].items():
        if "camera" in gate:
            gate["camera"]["url_file"] = f"{name}.url"
        if gate.setdefault("lock", {"type": "generic"})["type"] == "generic":
            gate["lock"]["key_file"] = "lock.key"
    settings |= {
        "broker": (broker or BrokerSettings()).model_dump(mode="json", exclude_none=True),
        "store": {"path": "gaitgate.db", "key_file": "store.key"},
        "web": {"port": web_port},
    }
    config_file = folder / "gaitgate.yaml"
    config_file.write_text(yaml.safe_dump(settings))
    site = Site(config_file, load_config(config_file), {})
    create_store(site.config.store)
    with Store(site.config.store) as store, store.db.writing():
        for name, resident in scenario.residents.items():
            move_in(site, store, name, resident, _templates(site, name, resident))
    return site


def add_workers(site: Site, count: int) -> None:
    """Has the scoring done by workers, whose configurations go beside the daemon's."""
    write_private(site.config_file.with_name("workers.key"), secrets.token_hex(32))
    settings, names = yaml.safe_load(site.config_file.read_text()), list(map(str, range(count)))
    shared = {key: settings[key] for key in ("broker", "recognition")}
    for name in names:
        site.worker_files.append(path := site.config_file.with_name(f"worker-{name}.yaml"))
        path.write_text(yaml.safe_dump({"name": name, "key_file": "workers.key", **shared}))
    settings["workers"] = {"names": names, "key_file": "workers.key"}
    site.config_file.write_text(yaml.safe_dump(settings))
    site.config = load_config(site.config_file)


def move_in(
    site: Site, store: Store, name: str, resident: SimulatedResident, walks: list[Template]
) -> None:
    residents.add_resident(store, ACTOR, name)
    residents.record_consent(store, ACTOR, name)
    beacon = beacon_numbered(len(site.phones))
    signs = not resident.sends.startswith("sensor-logger")
    issued = phones.add_phone(store, ACTOR, name, name, [beacon], signs=signs)
    site.phones[name] = SimulatedPhone(name, issued.password, issued.key, beacon, resident.sends)
    if resident.rssi_offset:
        phones.set_rssi_offset(store, ACTOR, name, resident.rssi_offset)
    if resident.stolen:
        phones.set_stolen(store, ACTOR, name, True)
    store.db.run("UPDATE phones SET failures = ? WHERE name = ?", resident.failures, name)
    for gate in site.config.gates if resident.gates is None else resident.gates:
        permissions.permit(store, ACTOR, site.config, name, gate, resident.hours.get(gate, ""))
    for template in walks:
        templates.add_template(store, ACTOR, name, template)


def _templates(site: Site, name: str, resident: SimulatedResident) -> list[Template]:
    found = []
    for path in resident.templates:
        try:
            found.append(msgspec.json.decode(path.read_bytes(), type=Template))
        except msgspec.DecodeError as error:
            raise GaitgateError(f"{path}: not a template from `gaitgate record`: {error}") from None
    if resident.enrol:
        enrolment = Enrolment(load_scorer(site.config.recognition.scorer))
        for path in resident.enrol:
            enrolment.add_recording(read_walk(path))
        try:
            found.append(enrolment.template())
        except GaitgateError as error:
            raise GaitgateError(f"cannot enrol {name}: {error}") from error
    return found
