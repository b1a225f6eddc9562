"""`gaitgate init`: a configuration, secrets, a store and a broker set-up that work together."""

import json
import secrets
from pathlib import Path

from gaitgate.edges.admin import logins
from gaitgate.edges.config import load_config
from gaitgate.edges.files import write_private
from gaitgate.edges.mosquitto import sync_logins
from gaitgate.edges.store.disk import hand_over, make_folder
from gaitgate.edges.store.store import Store, create_store
from gaitgate.errors import GaitgateError

CONFIG = """\
# Paths are relative to this file. `gaitgate check` tests it, and config/gaitgate.yaml in the
# project explains every key.
broker:
  port: {port}
  daemon: {{username: gaitgate.daemon, password_file: secrets/gaitgate.daemon}}
  tools: {{username: gaitgate.tools, password_file: secrets/gaitgate.tools}}
mosquitto_folder: mosquitto
store:
  path: {database}
  key_file: secrets/store.key
receivers:
  front:
    type: {receiver}
gates:
  front:
    outside: front
    lock:
      type: generic
      key_file: secrets/front.key
"""


def install(folder: Path, state: Path | None, port: int, receiver: str, actor: str) -> Path:
    """Returns the configuration file. Never overwrites anything."""
    config_file, vault = folder / "gaitgate.yaml", folder / "secrets"
    database = (state.resolve() if state else Path("state")) / "gaitgate.db"
    for path in (config_file, vault, folder / "mosquitto", folder / database):
        if path.exists():
            raise GaitgateError(f"{path} exists already; nothing was changed")
    make_folder(folder, 0o755)
    make_folder(vault)

    def keep(name: str, secret: str) -> None:
        write_private(vault / name, secret + "\n")
        hand_over(vault / name)

    text = CONFIG.format(port=port, receiver=receiver, database=json.dumps(str(database)))
    write_private(config_file, text, 0o644)
    hand_over(config_file)
    config = load_config(config_file)
    keep("front.key", secrets.token_hex(32))
    create_store(config.store)
    devices = ["lock.front"] if receiver == "bluetooth" else ["lock.front", "receiver.front"]
    with Store(config.store) as store:
        for login in (logins.DAEMON, logins.TOOLS, *devices):
            keep(login, logins.issue_login(store, actor, login))
        sync_logins(config, store)
    return config_file
