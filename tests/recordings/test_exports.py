"""One real walk, written in the shape of each app's export, must read back as itself."""

import json
import os
import subprocess
import sys
import zipfile
from datetime import datetime, timedelta

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support import WALKS

from gaitgate.cli.main import main
from gaitgate.edges.recordings import Unusable, exports, read_recording, read_walk, text
from gaitgate.edges.recordings.summary import summarise
from gaitgate.errors import GaitgateError

G = 9.80665
WALK = np.loadtxt(WALKS / "a-later.csv", delimiter=",", skiprows=1)[:1000]
T, ACC = WALK[:, 0] - WALK[0, 0], WALK[:, 1:4]
GRAVITY = G * ACC.mean(axis=0) / np.linalg.norm(ACC.mean(axis=0)) + np.zeros_like(ACC)
LINEAR, GYRO = ACC - GRAVITY, ACC[::-1] / 10
NANOS = [str(1_760_000_000_000_000_000 + round(t * 1e9)) for t in T]
PLACE = np.full(len(T), 51.4779)


def table(header, *columns, sep=",", number="{:.6f}".format, end=""):
    cells = [c for group in columns for c in (group.T if np.ndim(group) == 2 else [group])]
    rows = ([c if isinstance(c, str) else number(c) for c in r] for r in zip(*cells, strict=True))
    return "".join(sep.join(row) + end + "\n" for row in [header.split(","), *rows])


def xyz(pattern, axes="xyz"):
    return ",".join(pattern.format(axis) for axis in axes)


def clock(spell):
    return [spell(datetime(2025, 1, 2, 23, 59, 50) + timedelta(seconds=t)) for t in T]


def comma(value):
    return f"{value:.6f}".replace(".", ",")


def logger(values):
    return table("time,seconds_elapsed,z,y,x", NANOS, T + 0.07, values[:, ::-1])


def phyphox(name, values, sep=",", mark=".", unit="m/s^2"):
    header = '"Time (s)",' + xyz(f'"{name} {{}} ({unit})"') + f',"Absolute ({unit})"'
    scientific = lambda value: f"{value:.9E}".replace(".", mark)  # noqa: E731
    return table(header, T, values, ["NaN"] * len(T), sep=sep, number=scientific)


def sparse_logger():
    header = f"time,seconds_elapsed,{xyz('accelerometer_{}', 'zyx')},{xyz('gravity_{}', 'zyx')}"
    blank = [[""] * len(T)] * 3
    first = table(header, NANOS, T, LINEAR[:, ::-1], *blank).splitlines()
    second = table(header, NANOS, T, *blank, GRAVITY[:, ::-1]).splitlines()
    return "\n".join([header, *(f"{a}\n{b}" for a, b in zip(first[1:], second[1:], strict=True))])


PLAIN = table("t,ax,ay,az", T, ACC)
ANDROSENSOR = (
    f"{xyz('ACCELEROMETER {} (m/s²)', 'XYZ')},{xyz('GRAVITY {} (m/s²)', 'XYZ')},"
    "LOCATION Latitude : ,Satellites in range,Time since start in ms ,YYYY-MO-DD HH-MI-SS_SSS"
)
ANDRO_COLUMNS = ACC, GRAVITY, PLACE, ["0 / 0"] * len(T), T * 1000 + 7, clock(str)
EXPORTS = {
    "plain": PLAIN,
    "plain in g, reordered": table("AZ,Timestamp,ay,ax", ACC[:, 2] / G, T, ACC[:, 1::-1] / G),
    "milliseconds": table(f"timestamp,{xyz('acc_{}')}", T * 1e3 + 1.76e12, ACC),
    "microseconds": table(f"time,{xyz('{}_accel')}", T * 1e6, ACC),
    "nanoseconds since boot": table("time,x,y,z", T * 1e9 + 1.5e12, ACC),
    "units as suffixes": table(f"time_ms,{xyz('accel_{}_mg')}", T * 1e3, ACC / G * 1e3),
    "title, notes and blank rows": f"A walk\n\n{PLAIN},,,\nend of file\n".replace("\n", "\r\n"),
    "newest first": table("t,ax,ay,az", T[::-1], ACC[::-1]),
    "utf-16": PLAIN.replace(",", "\t").encode("utf-16"),
    "last row cut short": PLAIN + "20.0,1.2",
    "a spreadsheet's dates": table("time,x,y,z", 45_000 + T / 86_400, ACC, number="{:.12f}".format),
    "a clock of whole seconds": table("time,x,y,z", clock(lambda m: f"{m:%FT%T}Z"), ACC),
    "side by side, on two clocks": table(
        f"Time (s),{xyz('Magnetic field {} (µT)')},Time (s),{xyz('Acceleration {} (m/s^2)')}",
        *(T * 2, GYRO, T, ACC),
    ),
    "notes in brackets": table(f"Time (h:m:s),{xyz('Accel {} (raw)')}", clock(str), ACC),
    "values in feet": table(f"time_tick,{xyz('acc_{}_value (ft/s²)')}", T, ACC / 0.3048),
    "sensor logger android": {
        "Accelerometer.csv": logger(LINEAR),
        "TotalAcceleration.csv": logger(ACC),
        "Magnetometer.csv": logger(ACC * 4),
        "Annotation.csv": "",
        "Location.csv": table("time,latitude,longitude", NANOS, PLACE, PLACE),
    },
    "sensor logger ios": {
        "walk/Accelerometer.csv": logger(LINEAR),
        "walk/Gravity.csv": logger(GRAVITY),
        "walk/TotalAcceleration.csv": "time,seconds_elapsed,z,y,x\n",
        "walk/WristMotion.csv": table(f"time,{xyz('acceleration{}', 'XYZ')}", NANOS, GYRO),
        "__MACOSX/walk/._Gravity.csv": "\0\5",
    },
    "sensor logger ios, uncalibrated": {
        "Accelerometer.csv": logger(LINEAR),
        "AccelerometerUncalibrated.csv": logger(ACC / G),
    },
    "sensor logger, one sensor": logger(ACC),
    "sensor logger, combined": sparse_logger(),
    "sensor logger json": json.dumps(
        [{"sensor": "Metadata", "platform": "ios"}]
        + [
            {"sensor": name, "time": time, "z": str(z), "y": str(y), "x": str(x)}
            for name, values in [("Accelerometer", LINEAR), ("Gravity", GRAVITY)]
            for time, (x, y, z) in zip(NANOS, values, strict=True)
        ]
    ),
    **{
        f"phyphox {sep!r} {mark!r}": phyphox("Acceleration", ACC, sep, mark)
        for sep, mark in [",.", "\t.", ";.", "\t,", ";,"]
    },
    "phyphox zip": {
        "Linear Accelerometer.csv": phyphox("", LINEAR),
        "Gravity.csv": phyphox("Acceleration", GRAVITY),
        "Accelerometer.csv": phyphox("", ACC),
        "Magnetometer.csv": phyphox("", ACC * 4, unit="µT"),
        "meta/device.csv": '"property","value"\n',
    },
    "phyphox translated": phyphox("Beschleunigung", ACC).replace("Time", "Zeit"),
    "phyphox in cyrillic": phyphox("Ускорение", ACC, unit="м/с^2").replace("Time (s)", "Время (с)"),
    "phyphox zip, translated": {
        "Lineare Beschleunigung.csv": phyphox("", LINEAR),
        "Beschleunigungssensor.csv": phyphox("", ACC),
    },
    "physics toolbox under notes": "# sensor:g_force\n# Correction: unit=m/s^2; x=0; y=0; z=0\n"
    + table(f"time,{xyz('gF{}')},TgF", T, ACC / G, PLACE),
    "physics toolbox": "\n"
    + table(
        f"time,{xyz('gF{}')},{xyz('a{}')},Gain",
        *(T, ACC / G, LINEAR, ["-∞"] * len(T)),
        sep=";",
        number=comma,
        end=";",
    ).replace("-", "−"),
    **{
        f"physics toolbox, {name} over midnight": table(
            f"time,{xyz('gF{}')}", clock(spell), ACC / G
        )
        for name, spell in {
            "dated": lambda moment: f"{moment:%F %T.%f}"[:-2],
            "day first": lambda moment: f"{moment:%d/%m/%Y %I:%M:%S.%f %p}",
            "colons": lambda moment: f"{moment:%T:%f}"[:-3],
        }.items()
    },
    "androsensor": "sep=;\n" + table(ANDROSENSOR, *ANDRO_COLUMNS, sep=";"),
    "androsensor, latin-1": table(ANDROSENSOR, *ANDRO_COLUMNS).encode("latin-1"),
    "sensorlog": table(
        "loggingTime(txt),locationTimestamp_since1970(s),accelerometerTimestamp_sinceReboot(s),"
        f"{xyz('motionUserAcceleration{}(G)', 'XYZ')},"
        + xyz("accelerometerAcceleration{}(G)", "XYZ"),
        *(clock(str), PLACE, T + 9000, LINEAR / G, ACC / G),
        sep="|",
    ),
    "sensorlog, motion only": table(
        f"loggingTime(txt),{xyz('motionUserAcceleration{}(G)', 'XYZ')},"
        + xyz("motionGravity{}(G)", "XYZ"),
        *(clock(lambda moment: f"{moment:%F %T.%f} +0100"), LINEAR / G, GRAVITY / G),
    ),
}
EXPORTS["sensor logger json, zipped, with a blank"] = {
    "walk.json": EXPORTS["sensor logger json"].replace('"platform": "ios"', '"time": ""')
}


@pytest.fixture
def save(tmp_path):
    def save(content, name="walk.csv"):
        path = tmp_path / name
        if isinstance(content, dict):
            with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
                for member, data in content.items():
                    archive.writestr(member, data)
        else:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


def inspect(path):
    result = CliRunner().invoke(main, ["inspect", str(path), "--json"])
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


@pytest.mark.parametrize("name", EXPORTS)
def test_every_export_reads_as_the_same_walk(save, name):
    walk = read_walk(save(EXPORTS[name]))
    assert np.allclose(walk.t, T, atol=1e-5)
    assert np.allclose(walk.acc, ACC, atol=1e-4)
    assert walk.gyr is None


def test_the_gyroscope_is_read_from_tables_zips_folders_and_arrays(save, tmp_path):
    members = {"TotalAcceleration.csv": logger(ACC), "Gyroscope.csv": logger(GYRO)}
    for name, content in members.items():
        save(content, name)
    walks = [read_walk(tmp_path), read_walk(save(members))]
    degrees = table(f"t,ax,ay,az,{xyz('Gyro {} (deg/s)')}", T, ACC, np.degrees(GYRO))
    np.savez_compressed(tmp_path / "walk.npz", t=T, acc=ACC, gyr=GYRO)
    walks += [read_walk(save(degrees)), read_walk(tmp_path / "walk.npz")]
    for walk in walks:
        assert np.allclose(walk.gyr, GYRO, atol=1e-4)


def test_inspect_describes_a_walk(save):
    found = inspect(save(PLAIN))
    assert (found["samples"], found["seconds"], found["rate_hz"]) == (1000, 19.98, 50)
    assert found["median_acc"] == pytest.approx(np.median(np.linalg.norm(ACC, axis=1)), abs=0.001)
    assert 100 < found["cadence"] < 135
    assert inspect(WALKS / "a-sitting.csv")["cadence"] is None


@pytest.mark.parametrize("steps", [85, 100, 120])
def test_inspect_counts_the_steps_of_a_phone_held_in_the_hand(save, steps):
    bounce = np.outer(np.sin(2 * np.pi * steps / 60 * T), [0, 0.9, 2])
    acc = np.random.default_rng(0).normal([0, 0, G], 0.3, ACC.shape) + bounce
    assert inspect(save(table("t,ax,ay,az", T, acc)))["cadence"] == pytest.approx(steps, abs=2)


@pytest.mark.parametrize("stale", [-57, -3.8 * 86400, 5000])
def test_a_stale_first_row_and_a_long_hole_are_not_counted_or_bridged(save, stale):
    t = np.concatenate([[stale], T[1:500], T[500:] + 163])
    path = save(table("t,ax,ay,az", t, ACC))
    found = inspect(path)
    assert (found["samples"], found["parts"], found["rate_hz"]) == (999, 2, 50)
    assert found["seconds"] == pytest.approx(19.94)
    assert np.diff(read_walk(path).t).max() == pytest.approx(163.02)


def test_recordings_pasted_one_after_another_are_not_shuffled_together(save):
    first, second = read_recording(save(PLAIN + table("t,ax,ay,az", T + 0.01, -ACC))).parts
    assert np.allclose(first.acc, ACC) and np.allclose(second.acc, -ACC)


def test_values_repeated_while_another_sensor_updates_are_smoothed(save):
    acc = ACC + T[:, None] / 100  # so that no true reading repeats
    held = np.repeat(acc, 2, axis=0)[:-1] / G
    walk = read_walk(save(table("time,gFx,gFy,gFz", np.arange(len(held)) / 100, held)))
    assert np.allclose(walk.acc[1::2], (acc[1:] + acc[:-1]) / 2, atol=1e-4)


@pytest.mark.parametrize(
    ("content", "why"),
    [
        (table("t,ax,ay,az", T[::25], ACC[::25]), "recorded at 2 Hz.*AndroSensor"),
        (table("time,gFx,gFy,gFz", T, ACC[::10].repeat(10, axis=0) / G), "recorded at 5 Hz"),
        (phyphox("Linear Acceleration", LINEAR), "no gravity.*Acceleration with g"),
        (phyphox("", LINEAR), "no gravity"),
        (logger(LINEAR + np.array([0, 1, 0])), "no gravity.*switch on Gravity"),
        ("t,ax,ay,az\n", "no run of samples"),
    ],
    ids=range(6),
)
def test_a_file_that_cannot_serve_is_described_and_says_what_to_change(save, content, why):
    path = save(content)
    assert inspect(path)["problem"]
    with pytest.raises(Unusable, match=why):
        read_walk(path)


@pytest.mark.parametrize(
    ("content", "why"),
    [
        ("", "empty"),
        ("1,2,3,4\n", "no header"),
        ("t,ax,ay,az\n0,1,two,3\n", "line 2: cannot read 'two' in the column 'ay'"),
        ("t,ax,ay,az,ax\n0,1,2,3,4\n", "same axis"),
        (table("t,ax,ay,az", T, ACC, number=comma), "commas also mark the decimals"),
        (table("t,gx,gy,gz", T, GYRO), "no acceleration"),
        ({"one.csv": PLAIN, "two.csv": PLAIN}, "more than one recording"),
        (b"PK\x03\x04 cut short", "damaged"),
        ('[{"a":' + "[" * 100_000, "damaged"),
        ({"xl/workbook.xml": "<workbook/>"}, "an Excel workbook; export the recording as CSV"),
        (phyphox("", ACC, unit="µT"), "no header with a time and three axes of acceleration"),
        (b"SQLite format 3\0", "a SQLite database"),
        ('[{"loggingTime": "10:00:00", "accelerometerAccelerationX": "1"}]', "not Sensor Logger's"),
    ],
    ids=range(13),
)
def test_an_unreadable_file_is_refused_with_the_cause(save, content, why):
    with pytest.raises(GaitgateError, match=f"walk.csv: .*{why}"):
        read_recording(save(content))


def test_files_and_zips_over_the_limit_are_refused(save, monkeypatch):
    for module in (text, exports):
        monkeypatch.setattr(module, "MOST_BYTES", 1_000_000)
    for content in (PLAIN * 30, {"Raw Data.csv": PLAIN * 30}):
        with pytest.raises(GaitgateError, match="over the limit"):
            read_recording(save(content))


def test_a_long_table_keeps_every_row_and_names_the_line_that_is_wrong(save):
    t, acc = np.arange(30_000) / 50, np.resize(ACC, (30_000, 3))
    long = table("t,ax,ay,az", t, acc)
    assert np.allclose(read_walk(save(long + "the end\n")).acc, acc)
    with pytest.raises(GaitgateError, match="line 30002: cannot read 'a'"):
        read_walk(save(long + "a,b,c,d\n" * 1000))
    with pytest.raises(GaitgateError, match="a line is over the limit"):
        read_walk(save(long + "0" * 1_000_000))


def test_a_zip_bomb_is_refused_under_a_memory_cap(tmp_path):
    with (
        zipfile.ZipFile(tmp_path / "bomb.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as bomb,
        bomb.open("walk.csv", "w") as member,
    ):
        member.writelines([PLAIN.encode(), *[bytes(1_000_000)] * 300])
    command = ["prlimit", "--data=250000000", sys.executable, "-m", "gaitgate", "inspect"]
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}  # each thread reserves memory
    result = subprocess.run([*command, bomb.filename], capture_output=True, env=environment)
    assert b"over the limit of 300 MB" in result.stderr


def test_sensors_that_are_never_read_do_not_count_toward_the_limit(save, monkeypatch):
    monkeypatch.setattr(exports, "MOST_BYTES", 1_000_000)
    members = {"TotalAcceleration.csv": logger(ACC), "Magnetometer.csv": logger(ACC) * 30}
    assert len(read_walk(save(members))) == len(T)


junk = st.binary(max_size=4) | st.sampled_from(
    [b"nan", b"inf", b"-1e999", b"e300", b"9" * 30, b"\n", b'"', b",", b";", b"\0", b":"]
)


@settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from(list(EXPORTS)), st.lists(st.tuples(st.floats(0, 1), junk), max_size=5))
def test_damage_gives_an_error_or_sound_samples(save, name, edits):
    content = EXPORTS[name]
    if isinstance(content, dict):
        content = save({member: data[:1500] for member, data in content.items()}).read_bytes()
    else:
        content = (content if isinstance(content, bytes) else content.encode())[:3000]
    for place, insert in edits:
        at = int(place * len(content))
        content = content[:at] + insert + content[at + len(insert) :]
    try:
        recording = read_recording(save(content))
    except GaitgateError:
        return
    json.dumps(summarise(recording).median_acc, allow_nan=False)
    for part in recording.parts:
        assert (np.diff(part.t) > 0).all() and abs(part.t).max() <= 2e10
        assert abs(part.acc).max() < 5000
