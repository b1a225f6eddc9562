import json
import re
import struct
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import WALKS

from gaitgate.core.directory import Phone
from gaitgate.edges.motion import frames
from gaitgate.edges.motion.frames import encode_binary, encode_json, sign
from gaitgate.edges.motion.intake import MOST_BYTES, Intake
from gaitgate.edges.motion.sensor_logger import encode_sensor_logger
from gaitgate.edges.motion.series import G, join
from gaitgate.edges.recordings import read_walk
from gaitgate.errors import BadMessage
from gaitgate.evaluation.scoring import enrol
from gaitgate.recognition.samples import Samples
from gaitgate.recognition.scorers import load_scorer
from gaitgate.recognition.trials import analyse, judge_last

KEY, CHALLENGE = b"k" * 32, b"11111111"
PHONE, KEYED = Phone("pocket", "owner"), Phone("pocket", "owner", key=KEY)
EPOCH = 1_760_000_000.0


def seconds_of(name, count=20):
    walk = read_walk(WALKS / name)
    walk.t = walk.t + EPOCH
    return [walk[n * 50 : n * 50 + 50] for n in range(count)]


SECONDS = seconds_of("a-later.csv")


def pushed(samples, platform, keep):
    message = json.loads(encode_sensor_logger(samples, platform, 0))
    return json.dumps({"payload": [r for n, r in enumerate(message["payload"]) if keep(n, r)]})


def only(samples, platform, name):
    return pushed(samples, platform, lambda _, reading: reading["name"] == name).encode()


def uncalibrated(samples, scale):
    scaled = Samples(samples.t, samples.acc * scale)
    message = only(scaled, "android", "totalacceleration")
    return message.replace(b"totalacceleration", b"accelerometeruncalibrated")


CARRIERS = {
    "json": lambda s: [encode_json(s)],
    "binary": lambda s: [encode_binary(s)],
    "android": lambda s: [encode_sensor_logger(s, "android", 0)],
    "ios": lambda s: [encode_sensor_logger(s, "ios", 0)],
    "gravity after": lambda s: [only(s, "ios", "accelerometer"), only(s, "ios", "gravity")],
    "gravity before": lambda s: [only(s, "ios", "gravity"), only(s, "ios", "accelerometer")],
    "ios in g": lambda s: [uncalibrated(s, -1 / G)],
    "standardised": lambda s: [uncalibrated(s, 1)],
}


def carry(seconds, carrier):
    intake = Intake()
    messages = [(n, message) for n, s in enumerate(seconds) for message in carrier(s)]
    batches = [intake.receive(PHONE, message, 100.0 + n) for n, message in messages]
    return join([batch.samples for batch in batches if batch])


def fault(intake, phone, payload, now=0.0):
    with pytest.raises(BadMessage) as refusal:
        intake.receive(phone, payload, now)
    return refusal.value.fault


@pytest.mark.parametrize("scorer_name", ["embedding", "peak-pdf"])
@pytest.mark.parametrize("walker", ["a-later.csv", "b-later.csv"])
def test_one_walk_gives_the_same_verdict_whichever_platform_or_format_carried_it(
    scorer_name, walker
):
    scorer, seconds = load_scorer(scorer_name), seconds_of(walker)
    owner = [enrol(scorer, [read_walk(WALKS / "a-first.csv")])]
    expected = judge_last(scorer, owner, analyse(scorer, join(seconds)))
    assert expected.score is not None
    for name, carrier in CARRIERS.items():
        samples = carry(seconds, carrier)
        assert np.allclose(abs(samples.acc), abs(join(seconds).acc), atol=0.003), name
        evidence = judge_last(scorer, owner, analyse(scorer, samples))
        assert evidence.verdict == expected.verdict, name
        assert evidence.score == pytest.approx(expected.score, abs=0.1), name


@pytest.mark.parametrize("name", ["json", "binary", "android", "ios"])
@pytest.mark.parametrize("rate", [20, 400])
def test_uneven_times_and_the_gyroscope_survive_the_trip(name, rate):
    rng = np.random.default_rng(0)
    t = EPOCH + np.cumsum(rng.uniform(0.5, 1.5, 3 * rate)) / rate
    sent = Samples(t, *rng.normal(0, 3, (2, len(t), 3)).astype(np.float32))
    got = carry([sent[n * rate : (n + 1) * rate] for n in range(3)], CARRIERS[name])
    assert abs(got.t - t).max() < 2e-6
    assert np.allclose(got.gyr, sent.gyr, atol=0.001)


def test_a_reading_whose_gravity_comes_in_the_next_message_is_not_lost():
    readings = json.loads(encode_sensor_logger(join(SECONDS[:2]), "ios", 0))["payload"]
    readings.sort(key=lambda reading: reading["time"])
    got = carry([readings[:101], readings[101:]], lambda r: [json.dumps({"payload": r}).encode()])
    assert np.allclose(got.acc, -join(SECONDS[:2]).acc, atol=1e-5)


def test_other_sensors_and_claimed_identities_are_ignored():
    message = json.loads(encode_sensor_logger(SECONDS[0], "android", 0))
    message |= {"deviceId": "someone-else", "userId": "someone-else"}
    message["payload"] += [
        {"name": "location", "time": 1, "values": {"latitude": 1.5, "longitude": 2.5}},
        {"name": "annotation", "values": ["note"]},
    ]
    batch = Intake().receive(PHONE, json.dumps(message).encode(), 0.0)
    assert (batch.phone, len(batch.samples)) == ("pocket", 50)


def test_a_phone_that_never_sends_gravity_is_told_which_sensor_to_switch_on():
    with pytest.raises(BadMessage, match="switch on the Gravity sensor"):
        carry(SECONDS, lambda s: [only(s, "ios", "accelerometer")])


def signed(counter, challenge=CHALLENGE, phone="pocket", key=KEY):
    return sign(encode_binary(SECONDS[0]), phone, key, challenge, counter)


@pytest.fixture
def intake():
    intake = Intake()
    intake.set_challenge(CHALLENGE)
    return intake


def test_forged_frames_are_refused_and_cost_the_true_phone_nothing(intake):
    tampered = bytearray(signed(1))
    tampered[60] ^= 1
    forgeries = [bytes(tampered), signed(1, key=b"x"), signed(1, phone="other"), b"GGS1"]
    forgeries += [encode_binary(SECONDS[0]), encode_sensor_logger(SECONDS[0], "ios", 0)]
    assert {fault(intake, KEYED, forgery) for forgery in forgeries * 200} == {"forged"}
    assert intake.receive(KEYED, signed(1), 0.0)


def test_counters_may_come_out_of_order_but_only_once(intake):
    for counter in (5, 0, 3, 2**64 - 1):
        intake.receive(KEYED, signed(counter), 0.0)
        assert fault(intake, KEYED, signed(counter)) == "replayed"
    intake.forget("pocket")
    assert fault(intake, KEYED, signed(5)) == "replayed"


def test_signed_frames_go_stale_after_two_challenges_and_across_a_restart(intake):
    intake.set_challenge(b"22222222")
    assert intake.receive(KEYED, signed(1), 0.0)
    intake.set_challenge(b"33333333")
    assert fault(intake, KEYED, signed(2)) == "stale"
    restarted = Intake()
    restarted.set_challenge(b"44444444")
    assert fault(restarted, KEYED, signed(3, b"33333333")) == "stale"


def test_the_payloads_in_the_manual_are_accepted(intake):
    manual = (Path(__file__).parents[2] / "docs" / "mqtt.md").read_text().split("## Motion")[1]
    ours, pushed = re.findall(r"```json\n(.*?)```", manual, re.DOTALL)
    wrapped = bytes.fromhex("".join(re.findall(r"^\w+ +([0-9a-f]{40,})$", manual, re.MULTILINE)))
    intake.set_challenge(bytes.fromhex("0011223344556677"))
    got = intake.receive(Phone("flat-12-phone", "flat-12", key=bytes(range(32))), wrapped, 0.0)
    assert np.allclose(got.samples.acc, intake.receive(PHONE, ours.encode(), 0.0).samples.acc)
    assert np.allclose(Intake().receive(PHONE, pushed.encode(), 0.0).samples.acc, [0.8, 8.6, 1.6])


def test_a_phone_that_restarts_its_counter_recovers_by_the_next_challenge(intake):
    intake.receive(KEYED, signed(5000), 0.0)
    assert fault(intake, KEYED, signed(0)) == "replayed"
    intake.set_challenge(b"22222222")
    assert intake.receive(KEYED, sign(encode_json(SECONDS[1]), "pocket", KEY, b"22222222", 1), 1.0)


def test_oversized_messages_are_refused(intake):
    many = json.dumps({"t": list(range(6001)), "acc": [[0, 0, 9]] * 6001}).encode()
    assert fault(intake, PHONE, many) == "too_large"
    assert fault(intake, PHONE, b" " * (MOST_BYTES + 1)) == "too_large"


@pytest.mark.parametrize(
    ("payload", "most"),
    [(b"junk", 501), (b" " * 500_000, 5), (encode_binary(join(SECONDS)), 10)],
    ids=["messages", "bytes", "samples"],
)
def test_a_flooding_phone_is_refused_unread_while_others_go_on(intake, payload, most):
    faults = []
    for _ in range(most + 1):
        try:
            intake.receive(PHONE, payload, 0.0)
        except BadMessage as refusal:
            faults.append(refusal.fault)
    assert faults[-1] == "too_fast"
    assert intake.receive(Phone("other", "visitor"), encode_binary(SECONDS[0]), 0.0)
    assert intake.receive(PHONE, encode_binary(seconds_of("a-later.csv", 30)[-1]), 10.0)


@pytest.mark.parametrize(
    "payload",
    [
        b"",
        b"{}",
        b"\xff\xfe",
        b'{"x":' + b"[" * 100_000,
        b'{"t":[1],"acc":[[NaN,0,0]]}',
        b'{"t":[1],"acc":[[1e39,0,0]]}',
        b'{"t":[1e18],"acc":[[0,0,9]]}',
        b'{"t":[1,2],"acc":[[0,0,9]]}',
        b'{"payload":[{"name":"totalacceleration","time":1,"values":{"x":1,"y":null}}]}',
        frames.HEADER.pack(frames.BINARY, 3, 1, float("nan")) + bytes(10),
        frames.HEADER.pack(frames.BINARY, 3, 2, 0) + bytes(20),
        encode_binary(SECONDS[0])[:-1],
    ],
    ids=range(12),
)
def test_malformed_messages_are_refused(intake, payload):
    assert fault(intake, PHONE, payload) == "malformed"


numbers = st.floats() | st.floats(-20, 20)
rows = st.lists(st.tuples(numbers, numbers, numbers, numbers), max_size=4)
names = st.sampled_from(
    ["accelerometer", "gravity", "totalacceleration", "accelerometeruncalibrated", "gyroscope"]
)
VALID = [carrier(SECONDS[0][:3])[0] for carrier in CARRIERS.values()]
payloads = st.one_of(
    rows.map(lambda r: json.dumps({"t": [t for t, *_ in r], "acc": [v for _, *v in r]}).encode()),
    st.tuples(names, rows).map(
        lambda pair: json.dumps(
            {
                "payload": [
                    {"name": pair[0], "time": t * 1e9, "values": {"x": x, "y": y, "z": z}}
                    for t, x, y, z in pair[1]
                ]
            }
        ).encode()
    ),
    st.tuples(numbers, st.binary(min_size=20, max_size=20)).map(
        lambda pair: b"GGB1" + struct.pack("<HHd", 3, 2, pair[0]) + pair[1]
    ),
    st.tuples(st.sampled_from(VALID), st.integers(0, 300), st.binary(max_size=3)).map(
        lambda edit: edit[0][: edit[1]] + edit[2] + edit[0][edit[1] + len(edit[2]) :]
    ),
)


@settings(max_examples=200)
@given(st.lists(payloads, max_size=6))
def test_nothing_absurd_or_out_of_order_gets_out(messages):
    intake, batches = Intake(), []
    for n, message in enumerate(messages):
        try:
            batches.append(intake.receive(PHONE, message, n * 0.6))
        except BadMessage:
            continue
    latest = -np.inf
    for batch in filter(None, batches + intake.flush(10.0)):
        t = batch.samples.t
        assert batch.restarted or t[0] > latest
        assert (np.diff(t) > 0).all() and abs(t).max() < 1.1e10
        assert abs(batch.samples.acc).max() < 1000
        assert t[-1] + batch.offset <= 10.0
        latest = t[-1]
