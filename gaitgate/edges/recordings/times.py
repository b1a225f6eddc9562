"""Turns a file's time column into seconds."""

import re
from datetime import UTC, datetime

import numpy as np

from gaitgate.edges.motion.series import Doubles

DAY = 86_400
_EPOCH = datetime(1970, 1, 1)
_UNITS = (1.0, 1e-3, 1e-6, 1e-9)
# Some apps put a colon or an underscore before the milliseconds.
_CLOCK = re.compile(
    r"(?:.*[ T])??(?:(\d\d?)[:-])?(\d\d?)[:-](\d\d)(?:[.,](\d+)|[:_](\d{1,3}))?"
    r"(?: ?([ap])m)?(?: ?(?:[+-][\d:]+|[a-z]+))?",
    re.IGNORECASE,
)


def clock_seconds(text: str) -> float:
    """Seconds since midnight. The date is not needed, so its spelling cannot be misread."""
    text = text.strip()
    if text[4:5] == "-" and text[19:20] == ".":
        try:
            moment = datetime.fromisoformat(text)  # much quicker than the pattern
        except ValueError:
            pass
        else:
            return (moment - _EPOCH.replace(tzinfo=moment.tzinfo and UTC)).total_seconds() % DAY
    found = _CLOCK.fullmatch(text[:60])
    if not found:
        raise ValueError(f"not a time: {text}")
    hours, minutes, seconds, decimals, millis, half = found.groups("")
    hour = int(hours or 0) % 12 + 12 * (half in "pP") if half else int(hours or 0)
    fraction = int(millis) / 1000 if millis else float(f"0.{decimals}")
    return hour * 3600 + int(minutes) * 60 + int(seconds) + fraction


def typical_step(t: Doubles) -> float:
    middle = t[max(len(t) // 2 - 1000, 0) :][:2000]
    steps = np.diff(np.sort(middle))
    steps = np.sort(steps[steps > 0])
    return float(steps[len(steps) // 2]) if len(steps) else 0.0


def guess_unit(t: Doubles) -> float:
    """The unit that makes these Unix times, or else makes the rate a sensor's."""
    step = typical_step(t)
    if 0 < step < 2e-5 and 30_000 < t[len(t) // 2] < 80_000:
        return DAY  # a spreadsheet's dates
    unix = [u for u in _UNITS if len(t) and 1e9 < t[len(t) // 2] * u < 4e9 and step * u < 2]
    return next(iter(unix + [u for u in _UNITS if step * u < 1.5]), 1.0)


def spread(t: Doubles) -> Doubles:
    """Where the clock is too coarse to tell rows apart, spaces them evenly within each tick."""
    steps = np.diff(t)
    if not len(steps) or (steps == 0).mean() < 0.4 or (tick := typical_step(t)) < 0.09:
        return t
    starts = np.concatenate([[0], np.flatnonzero(steps) + 1])
    counts = np.diff(starts, append=len(t))
    places = np.arange(len(t)) - starts.repeat(counts)
    return np.asarray(t + tick * places / counts.repeat(counts))


def unwind(t: Doubles) -> Doubles:
    """Where the clock starts again, what follows is moved later rather than sorted in."""
    steps = np.diff(t)
    back = np.flatnonzero(steps[1:-1] < -2) + 1
    back = back[(np.abs(steps[back - 1]) < 1) & (np.abs(steps[back + 1]) < 1)]  # not a stray row
    if not len(back) or (steps < 0).mean() > 0.1:  # rows in no order are simply sorted
        return t
    shifts = np.zeros(len(t))
    shifts[back + 1] = 10 - steps[back]
    return np.asarray(t + shifts.cumsum())
