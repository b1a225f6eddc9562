"""python benchmarks/camera.py speed | rendered | real PASSES.csv | strangers FOLDER"""

import csv
import sys
import time
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from gaitgate.camera.ground import Ground
from gaitgate.camera.measure import measure
from gaitgate.camera.study import Study
from gaitgate.camera.tables import read_labels
from gaitgate.camera.video import Footage
from gaitgate.camera.watch import Watch
from gaitgate.core.events import CameraReport, Moment
from gaitgate.core.settings import WitnessRules
from gaitgate.core.witness import Witness
from gaitgate.edges.cameras import WHOLE_PICTURE
from gaitgate.edges.motion.footfalls import KEPT_S, step_times
from gaitgate.recognition.samples import Samples
from gaitgate.simulator.camera_view import View
from gaitgate.simulator.camera_walker import Walker, crossing

SIZE = (640, 480)
EMPTY_S = 8  # before the walker, or one who comes straight on is taken for background
KTH_RATE_HZ = 25


def speed() -> None:
    """CPU time, decoding included, with someone new setting out every three seconds."""
    view = View(SIZE, above_m=2.8, aim_m=7, focal=0.7)
    for seconds in (20, 200):
        starts = range(-6, seconds, 3)
        walkers = [Walker(at + np.arange(30) * 0.53, (-9, 6 + at % 4), 0) for at in starts]
        with TemporaryDirectory() as folder:
            footage = Footage(str(view.save(Path(folder, "walkers.mp4"), walkers, seconds)))
            for name, work in ("measure", measure), ("watch", Watch("a", WHOLE_PICTURE).reports):
                began = time.process_time()
                list(work(footage))
                print(f"{name}, {seconds} s: {seconds / (time.process_time() - began):.1f}x")


def rendered() -> None:
    """Twenty steps by a walker drawn by lot, in each of twelve directions from two cameras."""
    lots, errors = np.random.default_rng(1), []
    for above_m, aim_m in (5, 13), (3, 11):
        view = View(SIZE, above_m, aim_m, focal=0.8)
        for heading in range(0, 360, 30):
            cadence, tall = lots.uniform(92, 128), lots.uniform(1.55, 1.92)
            stride = tall * lots.uniform(0.72, 0.84)
            walker = crossing(EMPTY_S, (0, 14), heading, cadence, stride, tall)
            with TemporaryDirectory() as folder:
                video = view.save(Path(folder, "walker.mp4"), [walker], walker.steps[-1])
                (gait,) = measure(Footage(str(video)), Ground(view.calibration()))
            found = gait.stride_m - stride, gait.cadence / cadence - 1, gait.height_m - tall
            errors.append(100 * np.array(found))
            print(f"camera at {above_m} m, heading {heading}:", errors[-1].round(2))
    print("stride (cm), cadence (%) and height (cm)")
    print("median", np.median(np.abs(errors), axis=0).round(2))
    print("worst", np.abs(errors).max(axis=0).round(2))


def real(passes: str) -> None:
    """The KTH walking videos, with a table of each pass's first_frame and last_frame."""
    study, sides = Study(read_labels(Path(passes))), ["d1", "d4"]
    rows = [
        row
        for row in csv.DictReader(Path(passes).read_text().splitlines())
        if row["scenario"] in sides
    ]
    samples, found, spreads = study.samples(sides), 0, []
    for file in sorted({row["file"] for row in rows}):
        gaits = [sample.gait for sample in samples if sample.label.video.name == file]
        middles = [KTH_RATE_HZ * (gait.start_s + gait.end_s) / 2 for gait in gaits]
        spans = [(int(r["first_frame"]), int(r["last_frame"])) for r in rows if r["file"] == file]
        found += sum(any(first <= middle <= last for middle in middles) for first, last in spans)
        cadences = [gait.cadence for gait in gaits]
        spreads.append(np.std(cadences, ddof=1) / np.mean(cadences))
    print(f"found {found} of {len(rows)}, invented {len(samples) - found}")
    print(f"median spread of cadence in a video: {np.median(spreads):.1%}")
    for enrol_on, try_on in (sides, sides), (["d1"], ["d1"]), (["d4"], ["d4"]), (["d1"], ["d4"]):
        for row in study.compare(enrol_on, try_on):
            low, high = row["eer_interval"]
            print(
                f"{enrol_on} to {try_on}, {row['features']}, {row['model']}:"
                f" EER {row['eer']:.1%} ({low:.1%} to {high:.1%}), rank-1 {row['cmc'][0]:.0%}"
            )


def strangers(folder: str) -> None:
    """How often one person's real steps, seen perfectly, bear out another person's phone."""
    walks, lots = [], np.random.default_rng(0)
    for path in sorted(Path(folder).rglob("*__*.npz")):
        with np.load(path) as file:
            whole = Samples(file["t"] - file["t"][0], file["acc"].astype(np.float32))
        for start in (10, 25, 40):
            part = whole[(whole.t > start) & (whole.t < start + KEPT_S)]
            if len(part) and len(steps := np.array(step_times(part)) - start) > 13:
                walks.append(((path.parent, path.name.split("__")[0]), steps))
    pairs = [(walks[a], walks[b]) for a, b in lots.integers(len(walks), size=(3000, 2))]
    print(f"{len({person for person, _ in walks})} people")
    for count, delay_s in product((4, 8, 12), (None, 0)):
        agreed = []
        for felt, seen in ((a[1], b[1]) for a, b in pairs if a[0] != b[0]):
            witness = Witness("gate", WitnessRules(delay_s=delay_s))
            witness.see(CameraReport("gate", 0, {1: tuple(seen[-count - 1 : -1])}), Moment(0, 0))
            agreed.append(witness.testify("phone", felt).agrees)
        print(f"{count} steps seen, delay_s {delay_s}: {np.mean(agreed):.0%}")


if __name__ == "__main__":
    parts = {"speed": speed, "rendered": rendered, "real": real, "strangers": strangers}
    parts[sys.argv[1]](*sys.argv[2:])
