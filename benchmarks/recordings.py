"""Times reading exports, `score`, `evaluate` and the intake of live motion, at two sizes.

python benchmarks/recordings.py [exports] [score] [evaluate] [intake]

Every figure is processor time on one core. The walks are the demo's, repeated.
"""

import gc
import io
import shutil
import time
import zipfile
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout
from datetime import datetime, timedelta
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np

from gaitgate.cli.main import main as gaitgate
from gaitgate.core.directory import Phone
from gaitgate.edges.motion.frames import encode_binary, encode_json, sign
from gaitgate.edges.motion.intake import Intake
from gaitgate.edges.motion.sensor_logger import encode_sensor_logger
from gaitgate.edges.motion.series import G
from gaitgate.edges.recordings import read_walk
from gaitgate.recognition.samples import Samples

WALKS = Path(str(files("gaitgate.simulator") / "walks"))
WALK = read_walk(WALKS / "a-later.csv")
EPOCH = 1_760_000_000
KEY, CHALLENGE = b"k" * 32, b"12345678"


def cpu(work: Callable[..., object], *arguments: object) -> float:
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start


def command(*arguments: object) -> None:
    with redirect_stdout(io.StringIO()):
        gaitgate([str(argument) for argument in arguments], standalone_mode=False)


def export_files(minutes: int) -> Iterator[tuple[str, bytes]]:
    """At 100 Hz, which is an iPhone's rate."""
    t = np.arange(minutes * 6000) / 100
    acc = np.resize(WALK.acc, (len(t), 3)).astype(float)
    gravity = G * acc / np.linalg.norm(acc, axis=1, keepdims=True)
    nanos = (EPOCH + t) * 1e9
    start = datetime(2025, 1, 2, 10)
    clock = [(start + timedelta(seconds=s)).isoformat(" ", "milliseconds") for s in t.tolist()]

    def lines(row: str, *columns: object) -> list[str]:
        return [row % tuple(cells) for cells in np.column_stack(columns).tolist()]

    def table(header: str, rows: list[str]) -> bytes:
        return "\n".join([header, *rows, ""]).encode()

    def dated(pattern: str, rows: list[str]) -> list[str]:
        return [pattern.format(when, row) for when, row in zip(clock, rows, strict=True)]

    yield "plain CSV", table("t,ax,ay,az", lines("%.4f,%.4f,%.4f,%.4f", t, acc))
    sensors = {"Accelerometer": acc - gravity, "Gravity": gravity, "Gyroscope": acc / 10}
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as out:
        for name, values in sensors.items():
            rows = lines("%d,%r,%r,%r,%r", nanos, t, values)
            out.writestr(f"{name}.csv", table("time,seconds_elapsed,z,y,x", rows))
    yield "Sensor Logger zip, 3 sensors", packed.getvalue()
    entry = '{"sensor":"NAME","time":"%d","seconds_elapsed":"%r","z":"%r","y":"%r","x":"%r"}'
    entries = [
        row
        for name, v in sensors.items()
        for row in lines(entry.replace("NAME", name), nanos, t, v)
    ]
    yield "Sensor Logger JSON, 3 sensors", f"[{','.join(entries)}]".encode()
    header = '"Time (s)";' + ";".join(f'"Acceleration {axis} (m/s^2)"' for axis in "xyz")
    yield "phyphox", table(header, lines("%.9E;%.9E;%.9E;%.9E", t, acc)).replace(b".", b",")
    rows = lines("%.6f;" + "%.4f;" * 6, t, acc / G, acc - gravity)
    text = table("\ntime;gFx;gFy;gFz;ax;ay;az;", rows).replace(b".", b",")
    yield "Physics Toolbox, last row cut short", text.replace(b"-", "−".encode())[:-40]
    rows = dated("{0},{1}", lines("%.4f,%.4f,%.4f", acc / G))
    yield "Physics Toolbox, clock times", table("time,gFx,gFy,gFz", rows)
    header = ";".join(f"ACCELEROMETER {axis} (m/s²)" for axis in "XYZ")
    rows = dated("{1};{0}", lines("%.4f;%.4f;%.4f;%d", acc, t * 1000 + 0.5))
    yield "AndroSensor", table(f"{header};Time since start in ms ;YYYY-MO-DD HH-MI-SS_SSS", rows)
    header = ",".join(f"accelerometerAcceleration{axis}(G)" for axis in "XYZ")
    rows = dated("{0} +0100,{1}", lines("%.6f,%.6f,%.6f,%.6f", t + 9000, acc / G))
    header = f"loggingTime(txt),accelerometerTimestamp_sinceReboot(s),{header}"
    yield "SensorLog", table(header, rows)


def exports(folder: Path) -> None:
    for minutes in (6, 60):
        for name, content in export_files(minutes):
            (folder / "export").write_bytes(content)
            seconds = cpu(read_walk, folder / "export")
            print(f"read {minutes} min of {name} ({len(content) / 1e6:.0f} MB): {seconds:.2f} s")


def save(walk: Samples, path: Path) -> None:
    rows = np.column_stack([walk.t, walk.acc])
    np.savetxt(path, rows, "%.4f", ",", header="t,ax,ay,az", comments="")


def varied(walk: Samples, n: int) -> Samples:
    """So that no two files are alike."""
    return Samples(walk.t, walk.acc * np.float32(1 + n / 10_000))


def score(folder: Path) -> None:
    for n in range(1000):
        save(varied(WALK[:500], n), folder / f"probe{n}.csv")
        if n < 100:
            save(varied(WALK, n), folder / f"enrol{n}.csv")
    for owners, probes in ((32, 313), (100, 1000)):
        rows = [f"enrol{e}.csv,probe{p}.csv\n" for e in range(owners) for p in range(probes)]
        (folder / "trials.csv").write_text("".join(["enrol,probe\n", *rows]))
        seconds = cpu(command, "score", folder / "trials.csv")
        print(f"score {len(rows):,} rows of {owners + probes:,} files: {seconds:.2f} s")


def evaluate(folder: Path) -> None:
    walks = [[read_walk(WALKS / f"{who}-{s}.csv") for s in ("first", "later")] for who in "abc"]
    for people in (10, 100):
        shutil.rmtree(study := folder / "study", ignore_errors=True)
        study.mkdir()
        for n in range(people):
            for session, walk in enumerate(walks[n % 3]):
                save(varied(walk, n), study / f"p{n}__{session}.csv")
        seconds = cpu(command, "evaluate", study, "--report", folder / "report.html")
        print(f"evaluate {people} people with two minutes each, and the report: {seconds:.2f} s")


def intake(folder: Path) -> None:
    """One 50-sample message a second from each phone, and a flush 20 times a second."""
    formats: dict[str, Callable[[Samples], bytes]] = {
        "signed binary": encode_binary,
        "signed JSON": encode_json,
        "Sensor Logger, Android": lambda second: encode_sensor_logger(second, "android", 0),
        "Sensor Logger, iOS": lambda second: encode_sensor_logger(second, "ios", 0),
    }
    walk = Samples(WALK.t + EPOCH, WALK.acc)
    for name, encode in formats.items():
        for count in (1000, 10_000):
            key = KEY if name.startswith("signed") else None
            phones = [Phone(f"phone-{n}", "owner", key=key) for n in range(count)]
            taker, times = Intake(), []
            taker.set_challenge(CHALLENGE)
            for second in range(8):
                frame = encode(walk[second * 50 : second * 50 + 50])
                sent = [
                    sign(frame, p.name, key, CHALLENGE, second) if key else frame for p in phones
                ]
                gc.collect()
                times.append(cpu(take, taker, phones, sent, second) / count)
            print(f"intake, {name}, {count:,} phones: {np.median(times) * 1e6:.1f} µs a message")


def take(taker: Intake, phones: list[Phone], payloads: list[bytes], second: int) -> None:
    for n, (phone, payload) in enumerate(zip(phones, payloads, strict=True)):
        now = second + n / len(phones)
        if not taker.receive(phone, payload, now):
            raise RuntimeError("a message was held back")
        if n % (len(phones) // 20) == 0:
            taker.flush(now)


PARTS = {part.__name__: part for part in (exports, score, evaluate, intake)}


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
def main(parts: tuple[str, ...]) -> None:
    for part in parts or PARTS:
        with TemporaryDirectory() as folder:
            PARTS[part](Path(folder))


if __name__ == "__main__":
    main()
