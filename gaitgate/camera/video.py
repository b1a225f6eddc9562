"""Grey frames of a workable size, from a file or a camera's stream."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from queue import Full, Queue
from threading import Event, Thread
from typing import Any, NamedTuple

import cv2
from numpy.typing import NDArray

from gaitgate.edges.cameras import STREAM_PATTERN
from gaitgate.errors import GaitgateError

WORKING_PIXELS = 320 * 240  # a picture is shrunk by the whole number that brings it nearest this
MOST_PIXELS = 4096 * 3072
LEAST_SIDE = 48
LEAST_RATE_HZ = 8
MOST_RATE_HZ = 33  # frames beyond these are skipped
UNTIMED = (".h264", ".264", ".h265", ".265", ".hevc", ".mjpeg", ".mjpg")
STREAM_TIMEOUT_S = 5
WAITING_FRAMES = 8

Picture = NDArray[Any]


class Frame(NamedTuple):
    t: float
    grey: Picture
    filmed: tuple[int, int]  # the width and height before it was shrunk


class BrokenVideo(GaitgateError):
    """Raised after the last frame that could be read."""


class Footage:
    """Frames from zero seconds, as often as wanted. If they break off, `problem` says why."""

    def __init__(self, source: str, stream_s: float = 0) -> None:
        self._source, self._stream_s = source, stream_s
        self._is_stream = re.match(STREAM_PATTERN, source) is not None
        self._kept: list[Frame] = []
        self.name = "the camera" if "://" in source else source
        self.problem: str | None = None

    def __iter__(self) -> Iterator[Frame]:
        try:
            yield from self._watch() if self._is_stream else read_file(Path(self._source))
        except BrokenVideo as error:
            self.problem = f"{self.name}: {error}"
        except GaitgateError as error:
            raise GaitgateError(f"{self.name}: {error}") from None
        finally:
            self._stream_s = 0

    def _watch(self) -> Iterator[Frame]:
        # Measuring as they come could cost frames, so all are gathered first.
        if self._stream_s:
            try:
                for frame in read_stream(self._source):
                    self._kept.append(frame)
                    if frame.t - self._kept[0].t >= self._stream_s:
                        break
            except BrokenVideo as error:
                self.problem = f"{self.name}: {error}"
        return (frame._replace(t=frame.t - self._kept[0].t) for frame in self._kept)


def to_frame(t: float, picture: Picture) -> Frame:
    rows, columns = picture.shape[:2]
    if min(rows, columns) < LEAST_SIDE or rows * columns > MOST_PIXELS:
        raise GaitgateError(
            f"the picture is {columns}x{rows}; it must be at least {LEAST_SIDE} pixels each way"
            f" and at most {MOST_PIXELS / 1e6:.1f} megapixels"
        )
    grey = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY) if picture.ndim == 3 else picture
    by = max(round((rows * columns / WORKING_PIXELS) ** 0.5), 1)
    size = columns // by, rows // by
    whole = grey[: size[1] * by, : size[0] * by]
    return Frame(t, cv2.resize(whole, size, interpolation=cv2.INTER_AREA), (columns, rows))


def read_file(path: Path) -> Iterator[Frame]:
    """Timed by the file's own stamps, from zero."""
    if not path.is_file():
        raise GaitgateError("there is no such file")
    if path.suffix.lower() in UNTIMED:
        raise GaitgateError(
            "this format does not time its frames; put it in an MP4 at its true rate"
        )
    with _opened(str(path.resolve()), "not a video, or cut off before its index") as capture:
        promised, rate = capture.get(cv2.CAP_PROP_FRAME_COUNT), capture.get(cv2.CAP_PROP_FPS)
        count, t, due = 0, 0.0, 0.0
        while (read := capture.read())[0]:
            stamp = capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
            t = stamp if stamp > t or not count else t + 1 / max(rate, 1)
            count += 1
            if t >= due:
                due = max(due + 1 / MOST_RATE_HZ, t + 0.5 / MOST_RATE_HZ)
                yield to_frame(t, read[1])
    if not count:
        raise GaitgateError("the file holds no frame that can be read")
    if count < LEAST_RATE_HZ * t:
        raise GaitgateError(f"steps cannot be timed at under {LEAST_RATE_HZ} frames a second")
    whole_s = promised / rate if rate > 0 else 0
    # Only AVI counts its frames exactly; the rest may guess from the length of their sound.
    slack_s = 0.15 if path.suffix.lower() == ".avi" else 0.5 + 0.02 * whole_s
    if count < promised and t < whole_s - slack_s and _stored_frames(path) < promised:
        raise BrokenVideo(
            f"the file is truncated or damaged: it holds {t:.1f} s of {whole_s:.1f} s"
        )


def _stored_frames(path: Path) -> int:
    """With those that an edit hides, as when a clip is trimmed on a phone."""
    with _opened(str(path.resolve()), "it cannot be read again") as capture:
        capture.set(cv2.CAP_PROP_FORMAT, -1)  # undecoded
        return sum(iter(capture.grab, False))


def read_stream(url: str) -> Iterator[Frame]:
    """Timed by the steady clock as they arrive. Frames are dropped rather than left to age."""
    arrived: Queue[Frame | Exception] = Queue(WAITING_FRAMES)
    unwanted = Event()

    def receive() -> None:
        try:
            with _opened(url, "the stream cannot be opened; check its address and login") as stream:
                due = 0.0
                while not unwanted.is_set() and (read := stream.read())[0]:
                    if (t := time.monotonic()) >= due:
                        due = max(due + 1 / MOST_RATE_HZ, t + 0.5 / MOST_RATE_HZ)
                        with suppress(Full):
                            arrived.put_nowait(to_frame(t, read[1]))
            raise BrokenVideo("the stream was dropped")
        except Exception as error:
            if not unwanted.is_set():
                arrived.put(error)

    receiver = Thread(target=receive, daemon=True)
    receiver.start()
    try:
        while isinstance(frame := arrived.get(), Frame):
            yield frame
        raise frame
    finally:
        unwanted.set()
        receiver.join(STREAM_TIMEOUT_S)


@contextmanager
def _opened(source: str, otherwise: str) -> Iterator[cv2.VideoCapture]:
    patience = STREAM_TIMEOUT_S * 1000
    options = [cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, patience, cv2.CAP_PROP_READ_TIMEOUT_MSEC, patience]
    capture = cv2.VideoCapture(source, cv2.CAP_FFMPEG, [*options, cv2.CAP_PROP_N_THREADS, 1])
    try:
        if not capture.isOpened():
            raise GaitgateError(otherwise)
        yield capture
    finally:
        capture.release()
