"""One pass seen from a frame that travels with the walker, so that only the gait is left."""

from functools import cached_property

import cv2
import numpy as np

from gaitgate.camera.fitting import regress, smooth
from gaitgate.camera.silhouettes import Silhouette
from gaitgate.edges.motion.rhythm import waves
from gaitgate.edges.motion.series import Doubles

# Each outline is redrawn this tall, facing right, with the top of its head at HEAD.
TALL, SIZE, HEAD = 60, (48, 64), (28, 2)
PARTS = {
    "head": np.s_[2:9],
    "neck": np.s_[9:14],
    "chest": np.s_[14:21],
    "waist": np.s_[21:29],
    "hip": np.s_[29:37],
    "thigh": np.s_[37:46],
    "shin": np.s_[46:56],
}
BANDS, WAVES, COMPONENTS = 16, 6, 8


class Figure:
    def __init__(self, seen: list[Silhouette], columns: int) -> None:
        self.t = t = np.array([s.t for s in seen])
        sway = np.array([s.sway for s in seen])
        sway -= sway.mean()
        self.head = np.array([s.head for s in seen]) - sway
        whole = np.array([s.left > 1 and s.right < columns - 1 for s in seen])
        self.whole = whole if whole.mean() > 0.4 else np.ones_like(whole)
        # At a steady pace, distance from the camera changes in a straight line.
        line = waves(t, 0, ())
        heights = np.array([(s.sole - s.head).imag for s in seen])
        distance = line @ regress(line[self.whole], 1 / heights[self.whole])
        self.height = 1 / np.maximum(distance, 0.5 / heights.max())
        path = smooth(t, self.head.real, 0.22)[0] + 1j * smooth(t, self.head.imag, 0.35)[0]
        self.dip = np.clip((self.head - path).imag / self.height, -0.05, 0.05)
        facing = 1 if path[-1].real >= path[0].real else -1
        places = zip(seen, path + sway, self.height, strict=True)
        self.outlines = np.array([_redrawn(*place, facing) for place in places])

    @cached_property
    def movement(self) -> Doubles:
        """The main ways in which the shape changes: its width at each level, and the head's dip.

        Width is taken as the size of the coarsest waves across each band, which ignores where the
        band lies. Perspective slides the legs under the head, and plain pixels read 2% fast.
        """
        bands = np.sqrt(self.outlines).reshape(len(self.t), BANDS, -1, SIZE[0]).sum(axis=2)
        widths = np.abs(np.fft.rfft(bands)[..., :WAVES]).reshape(len(self.t), -1)
        # The view of someone who comes closer changes too, but slowly.
        since = (self.t - self.t.mean()) / np.ptp(self.t)
        trend = np.linalg.qr(np.vander(since, 2 + min(int(np.ptp(self.t) / 3), 8)))[0]
        widths, dip = (x - trend @ (trend.T @ x) for x in (widths, self.dip))
        both = np.c_[widths / np.linalg.norm(widths), dip / (2 * np.linalg.norm(dip) + 1e-9)]
        times, sizes, _ = np.linalg.svd(both, full_matrices=False)
        return np.asarray((times * sizes)[:, :COMPONENTS])

    def legs_apart(self) -> Doubles:
        """The spread of the outline about the shins, in heights."""
        weights = self.outlines[:, PARTS["shin"]].sum(axis=1) + 1e-9
        weights /= weights.sum(axis=1, keepdims=True)
        x = np.arange(SIZE[0]) / TALL
        mean, mean_square = weights @ x, weights @ x**2
        variance = mean_square - mean**2
        return np.asarray(np.sqrt(variance.clip(0)))

    def build(self) -> dict[str, float]:
        """How wide each part of the mean outline is, and how far behind the head, in heights."""
        mean = self.outlines[self.whole].mean(axis=0) ** 2
        mean /= mean.sum(axis=1, keepdims=True) + 1e-3
        behind = (HEAD[0] - np.arange(SIZE[0])) / TALL
        found = {}
        for part, rows in PARTS.items():
            weights = mean[rows].sum(axis=0) + 1e-9
            middle = np.average(behind, weights=weights)
            spread = np.sqrt(np.average((behind - middle) ** 2, weights=weights))
            found[f"{part}_width"] = 2 * float(spread)
            if part != "head":
                found[f"{part}_lean"] = float(middle)
        return found


def _redrawn(seen: Silhouette, head: complex, height: float, facing: int) -> Doubles:
    scale = height / TALL
    x, y = head.real - 0.5 - seen.left, head.imag - 0.5 - seen.top
    source = np.array(
        [[scale * facing, 0, x - HEAD[0] * scale * facing], [0, scale, y - HEAD[1] * scale]]
    )
    strength = (seen.outline / np.float32(255)) ** 2
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return np.asarray(cv2.warpAffine(strength, source, SIZE, flags=flags))
