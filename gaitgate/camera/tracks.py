"""Follows silhouettes from frame to frame, by the overlap of their boxes."""

from itertools import count

from gaitgate.camera.silhouettes import Silhouette

LOST_AFTER_S = 0.5
LONGEST_S = 60.0  # of a track; a longer one is ended, and begun anew


class Tracker:
    def __init__(self) -> None:
        self.tracks: dict[int, list[Silhouette]] = {}
        self._numbers = count(1)

    def add(self, t: float, seen: list[Silhouette]) -> list[list[Silhouette]]:
        """Takes one frame's silhouettes, and returns the tracks that have ended."""
        ended = [
            number
            for number, track in self.tracks.items()
            if t - track[-1].t > LOST_AFTER_S or t - track[0].t > LONGEST_S
        ]
        finished = [self.tracks.pop(number) for number in ended]
        pairs = [
            (_overlap(track[-1], silhouette), number, index)
            for number, track in self.tracks.items()
            for index, silhouette in enumerate(seen)
        ]
        unclaimed = dict(enumerate(seen))
        for overlap, number, index in sorted(pairs, reverse=True):
            track = self.tracks[number]
            if overlap > 0 and index in unclaimed and track[-1].t < t:
                track.append(unclaimed.pop(index))
        for silhouette in unclaimed.values():
            self.tracks[next(self._numbers)] = [silhouette]
        return finished


def _overlap(a: Silhouette, b: Silhouette) -> float:
    """The shared area of two boxes, widened by as far as a walker goes between them."""
    reach = a.height * (b.t - a.t)
    width = min(a.right + reach, b.right) - max(a.left - reach, b.left)
    return max(width, 0) * max(min(a.bottom, b.bottom) - max(a.top, b.top), 0)
