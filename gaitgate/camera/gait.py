"""Cadence, stride and height of one pass, each from all of its frames."""

from dataclasses import dataclass, field, replace
from math import hypot

import numpy as np

from gaitgate.camera.figure import Figure
from gaitgate.camera.fitting import regress
from gaitgate.camera.ground import Ground
from gaitgate.camera.silhouettes import Silhouette
from gaitgate.camera.video import Frame
from gaitgate.edges.motion.rhythm import fit_step_hz, peak_times, rough_step_hz, waves
from gaitgate.edges.motion.series import Doubles

USUAL_FOCAL = 1.2  # in picture widths: a 45° view. Without a calibration, depth rests on this.
FOCAL_DOUBT = 0.4
LEAST_REGULARITY = 0.1
SHORTEST_STRIDE, LONGEST_STRIDE = 0.3, 1.5  # in heights; beyond them, it is not walking
# What does not cross the picture by this many heights must take this many steps, since a
# flickering shadow can seem to come or go.
CROSSING, HEAD_ON_STEPS = 0.25, 4
RUNNING_SPREAD = 0.015  # in heights
STRIDE_WAVES = (0.5, 1, 1.5, 2)


@dataclass(frozen=True, slots=True, eq=False)
class Gait:
    """Errors are one standard deviation."""

    start_s: float
    end_s: float
    cadence: float  # steps a minute
    cadence_error: float
    stride_heights: float
    stride_heights_error: float
    height_px: float
    build: dict[str, float]  # in body heights
    steps: tuple[float, ...]  # when the head is lowest, with both feet on the ground
    sharpness: float
    poses: list[Silhouette] = field(repr=False)  # one for each step, to draw
    stride_m: float | None = None
    stride_m_error: float | None = None
    height_m: float | None = None

    def fields(self) -> dict[str, float]:
        names = ["start_s", "end_s", "cadence", "cadence_error", "stride_heights"]
        names += ["stride_heights_error", "stride_m", "stride_m_error", "height_m", "height_px"]
        found = {name: getattr(self, name) for name in names} | self.build
        return {name: round(value, 4) for name, value in found.items() if value is not None}

    def summary(self) -> str:
        stride = f"{self.stride_heights:.2f} ± {self.stride_heights_error:.2f} heights"
        if self.stride_m:
            stride = f"{self.stride_m:.3f} ± {self.stride_m_error:.3f} m"
        cadence = f"{self.cadence:.1f} ± {self.cadence_error:.1f} steps a minute"
        return f"{self.start_s:.1f} to {self.end_s:.1f} s: {cadence}, stride {stride}"


def measure_gait(seen: list[Silhouette], frame: Frame, ground: Ground | None) -> Gait | None:
    """None if what moved was not walking. `frame` is any of the video's."""
    rows, columns = frame.grey.shape
    figure = Figure(seen, columns)
    t = figure.t
    if (rough := rough_step_hz(t, figure.movement)) is None:
        return None
    hz, hz_error, regularity = fit_step_hz(t, figure.movement, rough)
    # Noise alone lets four waves explain 4 frames' worth.
    if regularity < LEAST_REGULARITY + 4 / len(t):
        return None
    centre = complex(columns, rows) / 2
    in_heights = np.c_[(figure.head - centre).real, np.full(len(t), USUAL_FOCAL * columns)]
    stride, error, path = _stride(t, in_heights / figure.height[:, None], hz, hz_error, (1,))
    across, deep = np.ptp(path, axis=0) / np.ptp(t) * 2 / hz
    if stride < SHORTEST_STRIDE or across > LONGEST_STRIDE or deep > 2 * LONGEST_STRIDE:
        return None
    crosses = np.ptp(np.quantile(figure.head.real, [0.2, 0.8])) > CROSSING * figure.height.mean()
    if not crosses and np.ptp(t) * hz < HEAD_ON_STEPS:
        return None
    # A pixel of the height, and the guess at the lens.
    error = hypot(error, stride / figure.height.mean(), FOCAL_DOUBT * deep**2 / stride)
    dip = regress(waves(t, hz), figure.dip)[2:]
    bounce = float(np.hypot(*dip))
    # A walker is lowest with their legs apart, and a runner highest.
    if regress(waves(t, hz), figure.legs_apart())[2:] @ dip < -RUNNING_SPREAD * bounce:
        return None
    # The head says where in the cycle a step falls; the whole shape then times each one.
    beat = figure.movement @ np.linalg.lstsq(figure.movement, waves(t, hz)[:, 2:] @ dip)[0]
    steps = peak_times(t, beat, hz).tolist()
    gait = Gait(
        start_s=seen[0].t,
        end_s=seen[-1].t,
        cadence=60 * hz,
        cadence_error=60 * hz_error,
        stride_heights=stride,
        stride_heights_error=error,
        height_px=float(figure.height.mean()) * frame.filmed[1] / rows,
        build={"bounce": 2 * bounce} | figure.build(),
        steps=tuple(steps),
        sharpness=float(np.mean([s.sharpness for s in seen])),
        poses=[seen[np.abs(t - at).argmin()] for at in steps or t[:1]],
    )
    if ground:
        soles = (np.array([s.sole for s in seen]) - centre) / columns
        tops = (np.array([s.head for s in seen]) - centre).imag / columns
        places = ground.to_ground(np.c_[soles.real, soles.imag])
        metres, error, path = _stride(t, places, hz, hz_error, STRIDE_WAVES)
        metres = _footprint_spacing(places, path, metres)
        error = hypot(error, metres * (ground.error_m or 0) / ground.known.std() / 2)
        gait = replace(gait, stride_m=metres, stride_m_error=error)
        if (heights := ground.heights(path, tops)) is not None:
            tall = float(np.median(heights)) * (1 + bounce)
            gait = replace(
                gait, height_m=tall, stride_heights=metres / tall, stride_heights_error=error / tall
            )
    return gait


def _footprint_spacing(places: Doubles, path: Doubles, rough: float) -> float:
    """Soles dwell where feet are planted, and those places repeat once a stride."""
    along = places @ (path[-1] - path[0]) / np.linalg.norm(path[-1] - path[0])
    strides = rough * np.linspace(0.97, 1.03, 241)
    turns = np.exp(2j * np.pi * along / strides[:, None])
    bunching = sum(abs((turns**multiple).sum(axis=1)) ** 2 for multiple in (1, 2, 4))
    return float(strides[np.argmax(bunching)])


def _stride(
    t: Doubles, places: Doubles, hz: float, hz_error: float, multiples: tuple[float, ...]
) -> tuple[float, float, Doubles]:
    """The stride, its error and the straight path, under the swing of what was tracked."""
    columns = waves(t, hz, multiples)
    terms = np.array([regress(columns, coordinate) for coordinate in places.T]).T
    speed = float(np.linalg.norm(terms[1])) + 1e-9
    along = (places - columns @ terms) @ terms[1] / speed
    # Misfits last about a step, so steps count as the independent readings, not frames.
    speed_error = 1.48 * np.median(np.abs(along)) / t.std() / np.sqrt(np.ptp(t) * hz)
    stride = 2 * speed / hz
    error = stride * float(np.hypot(speed_error / speed, hz_error / hz))
    return stride, error, columns[:, :2] @ terms[:2]
