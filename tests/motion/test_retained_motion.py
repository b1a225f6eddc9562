import pytest
from support import WALKS

from gaitgate.core.directory import Phone, Resident
from gaitgate.core.events import Moment
from gaitgate.daemon.engine import Engine
from gaitgate.edges.config import Config
from gaitgate.edges.motion.frames import encode_binary
from gaitgate.edges.mqtt import topics
from gaitgate.edges.recordings import read_walk
from gaitgate.edges.store.store import Changes
from gaitgate.errors import BadMessage

SITE = {
    "store": {"path": "unused.db", "key_file": "unused.key"},
    "receivers": {"porch": {"type": "mqtt"}},
    "gates": {"front": {"outside": "porch", "lock": {"type": "tasmota", "topic": "porch"}}},
}


def test_a_walk_that_the_broker_retained_is_never_scored():
    engine = Engine(Config.model_validate(SITE), "run")
    engine.apply(Changes(1, [Resident("owner", (Phone("pocket", "owner"),))], [], False))
    walk = encode_binary(read_walk(WALKS / "a-later.csv")[:500])
    live, now = topics.Message(topics.motion("pocket"), walk), Moment(100, 1.8e9)
    with pytest.raises(BadMessage, match="retained"):
        engine.receive(live._replace(retain=True), now)
    assert engine.scoring.step(now.steady) == []
    engine.receive(live, now)
    assert engine.scoring.step(now.steady)
