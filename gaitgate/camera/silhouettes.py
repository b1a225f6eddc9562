"""Finds the figures in a frame. Bodies have sharp outlines; their shadows on a wall do not."""

from dataclasses import dataclass

import cv2
import numpy as np

from gaitgate.camera.background import LOGARITHM, Scene
from gaitgate.camera.video import Picture

LEAST_EDGE = 0.035  # in log brightness per pixel, at 120 rows; larger pictures have softer edges
NOISE_MARGIN = 3.5  # times the picture's median edge
OUTLINE_SHARE = 0.25  # of a figure's strong edges, below which an edge is a shadow's
LEAST_HEIGHT = 0.07  # of the picture
PALE = 0.12  # in log brightness
MOST_BLOBS = 40

_SQUARE = np.ones((3, 3), np.uint8)


@dataclass(frozen=True, slots=True)
class Silhouette:
    """Places are in pixels, as x + iy, with whole numbers at the pixels' corners."""

    t: float
    left: int
    top: int
    outline: Picture  # the strength of each edge within its box, 0 to 255
    sharpness: float  # of its strong edges
    head: complex  # above the middle of the head, level with its top
    sole: complex  # the lowest point
    sway: complex

    @property
    def right(self) -> int:
        return self.left + int(self.outline.shape[1])

    @property
    def height(self) -> int:
        return int(self.outline.shape[0])

    @property
    def bottom(self) -> int:
        return self.top + self.height


def find_silhouettes(scene: Scene) -> list[Silhouette]:
    rows = len(scene.empty)
    empty = cv2.LUT(scene.empty, LOGARITHM)
    change: Picture = cv2.LUT(scene.frame.grey, LOGARITHM) - empty
    change -= np.median(change[::6, ::6])  # the camera's exposure
    edges, floor = _edges(change), LEAST_EDGE * (120 / rows) ** 0.5
    if _noise(edges) > 2.5 * floor:  # grain would drown a soft outline
        change, empty = (cv2.GaussianBlur(picture, (5, 5), 1) for picture in (change, empty))
        edges = _edges(change)
    least = max(floor, _noise(edges))
    # The background's own edges show through whenever it is a little out of place.
    edges -= 0.6 * cv2.dilate(_edges(empty), _SQUARE)
    # No shadow brightens, so a pale top counts even where its outline is lost in the texture.
    marked = (edges > least) | (cv2.blur(change, (5, 5)) > max(PALE, 2 * least))
    _, labels, boxes, _ = cv2.connectedComponentsWithStats(_joined(marked))
    found = []
    for parts, (left, top, right, bottom) in _figures(boxes, rows):
        box = np.s_[top:bottom, left:right]
        own = edges[box] * np.isin(labels[box], parts)
        if own.max() <= least:
            continue
        clear = own[own > least]
        sharpness = float(np.quantile(clear, 0.85))
        contrast = np.abs(change[box])
        mask = _enclosed(contrast, own > max(least, OUTLINE_SHARE * sharpness), least)
        x, y, width, height = cv2.boundingRect(mask)
        if height < LEAST_HEIGHT * rows:
            continue
        outline = own[y : y + height, x : x + width] / sharpness
        outline = outline.clip(0, 1)
        head_x = x + _middle((outline[: height // 7 + 1] ** 3).sum(axis=0))
        head_y = len(mask) - _lowest(mask[::-1], contrast[::-1], len(mask) - y).imag
        corner = complex(left, top)
        head, sole = corner + complex(head_x, head_y), corner + _lowest(mask, contrast, y + height)
        outline = (outline * 255).astype(np.uint8)
        found.append(
            Silhouette(scene.frame.t, left + x, top + y, outline, sharpness, head, sole, scene.sway)
        )
    return found


def _noise(edges: Picture) -> float:
    return NOISE_MARGIN * float(np.median(edges[::6, ::6]))


def _middle(weights: Picture) -> float:
    return float(np.average(np.arange(len(weights)), weights=weights + 1e-9)) + 0.5


def _lowest(mask: Picture, contrast: Picture, bottom: int) -> complex:
    """To a fraction of a pixel: where the contrast falls away under the last row."""
    columns = mask[bottom - 1].astype(bool)
    first = max(bottom - 2, 0)
    falls = np.maximum(-np.diff(contrast[first : bottom + 2, columns].sum(axis=1)), 0)
    # Both feet may reach into that row. The one that fills it more is the lower.
    filled = contrast[bottom - 1 : bottom + 1].sum(axis=0) * columns
    x = _middle((filled / filled.max()) ** 6)
    return complex(x, first + 0.5 + _middle(falls) if falls.any() else bottom)


def _edges(picture: Picture) -> Picture:
    across, down = (cv2.Sobel(picture, -1, *axis, scale=1 / 8) for axis in ((1, 0), (0, 1)))
    return cv2.magnitude(across, down)


def _joined(edges: Picture) -> Picture:
    """Without specks and level lines, and with small gaps closed."""
    upright = cv2.morphologyEx(edges.view(np.uint8), cv2.MORPH_CLOSE, _SQUARE)
    upright = cv2.morphologyEx(upright, cv2.MORPH_OPEN, np.ones((5, 1), np.uint8))
    return cv2.dilate(cv2.morphologyEx(upright, cv2.MORPH_CLOSE, np.ones((7, 5))), _SQUARE)


def _figures(boxes: Picture, rows: int) -> list[tuple[list[int], list[int]]]:
    """Blobs and their joint box. A coat the shade of the wall leaves a head above its legs."""
    figures: list[tuple[list[int], list[int]]] = []
    tallest = np.argsort(-boxes[1:, cv2.CC_STAT_HEIGHT])[:MOST_BLOBS] + 1
    for label in tallest.tolist():
        x, y, width, height, _ = boxes[label].tolist()
        for parts, box in figures:
            left, top, right, bottom = box
            gap, size = max(top - y - height, y - bottom), bottom - top
            reach = 0.8 * size if y < top else 0
            if left < x + width / 2 < right and gap < reach and 0.15 < height / size < 0.75:
                parts.append(label)
                box[:] = min(left, x), min(top, y), max(right, x + width), max(bottom, y + height)
                break
        else:
            if height >= LEAST_HEIGHT * rows:
                figures.append(([label], [x, y, x + width, y + height]))
    return figures


def _enclosed(contrast: Picture, outline: Picture, least: float) -> Picture:
    """What an outline encloses, trimmed to where each edge is half-way up."""
    reach = max(len(outline) // 6, 3) | 1
    padded = np.pad(outline.view(np.uint8), reach)
    closed = cv2.morphologyEx(padded, cv2.MORPH_CLOSE, np.ones((3, reach)))
    half_way = (cv2.dilate(contrast, _SQUARE) / 2).clip(2 * least)
    return np.where(contrast > half_way, closed[reach:-reach, reach:-reach], 0)
