"""Weekly hours and dates, as people type them."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta, tzinfo
from functools import lru_cache
from itertools import batched, chain, groupby

from gaitgate.core.directory import MINUTES_A_DAY
from gaitgate.errors import GaitgateError

Hours = tuple[tuple[int, int], ...]

MAX_TYPED = 500
DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_DAY_SETS = {"daily": "mon-sun", "weekdays": "mon-fri", "weekends": "sat-sun"}
_SPAN = re.compile("-".join([r"([0-9]{1,2})(?:[:.]([0-9]{2}))?([ap]m)?"] * 2))
_LINE_OF_TIMES = re.compile(r"^ *[0-9](?:[^a-z\n]|[ap]m)*$", re.MULTILINE)
_DAYS_AGO = {"today": 0, "yesterday": 1}
_DATE_FORMS = (
    *("%Y/%m/%d", "%Y.%m.%d", "%Y-%m-%d", "%d.%m.%Y", "%d.%m.%y"),  # dots mean day first
    *("%d/%m/%Y", "%m/%d/%Y", "%d/%m/%y", "%m/%d/%y", "%d-%m-%Y", "%m-%d-%Y"),
    *("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d-%b-%Y", "%d-%b-%y"),
)
_CLOCK_FORMS = (" %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")


def parse_hours(text: str) -> Hours | None:
    """Such as "mon-fri 08:00-18:00; sat 22:00-02:00". None, from "" or "always", is any time."""
    if len(text) > MAX_TYPED:
        raise GaitgateError(f"hours are over the limit of {MAX_TYPED} characters")
    if text.strip().lower() in ("", "always"):
        return None
    plain = re.sub(r" *[-–—] *| +to +", "-", re.sub(r" +(?=[ap]m\b)", "", text.lower()))
    # A line break ends a rule, unless it parts days from their times.
    rules = re.split(";" if _LINE_OF_TIMES.search(plain) else "[;\n]", plain)
    terms = [term for rule in rules for term in _terms(rule)]
    if not terms:
        raise _bad_hours(text)
    if any(days for days, _ in terms) and not all(days for days, _ in terms):
        # Read as every day, they would let someone in for most of the week.
        raise GaitgateError(
            f"in {text!r}, some times have no days of their own; write hours like "
            "'mon-fri 08:00-18:00; sat', or put 'daily' before them"
        )
    spans = {
        (day * MINUTES_A_DAY + start, day * MINUTES_A_DAY + end)
        for days, times in terms
        for day in days or range(7)
        for start, end in times or [(0, MINUTES_A_DAY)]
    }
    return tuple(sorted(spans))


def _terms(rule: str) -> Iterator[tuple[set[int], list[tuple[int, int]]]]:
    """Each run of days with its run of times, whichever of the two is written first."""
    words = re.findall(r"[^\s,]+", rule)
    runs = [list(run) for _, run in groupby(words, lambda word: bool(_SPAN.fullmatch(word)))]
    if len(runs) > 1 and len(runs) % 2:
        # In "mon-fri 9-17, 10-14 sat", Saturday would otherwise be open all day.
        raise GaitgateError(
            f"in {rule.strip()!r}, it is unclear which times go with which days; "
            "part them with ';', like 'mon-fri 08:00-18:00; sat'"
        )
    for pair in batched(runs, 2, strict=False):
        days, times = set(), []
        for word in chain(*pair):
            if span := _SPAN.fullmatch(word):
                times.append(_minutes(span))
            else:
                days |= _days(word)
        yield days, times


def _minutes(span: re.Match[str]) -> tuple[int, int]:
    def minute(hours: str, minutes: str, half: str) -> int:
        if int(minutes or 0) > 59 or (half and not 1 <= int(hours) <= 12):
            raise _bad_hours(span[0])
        hour = int(hours) % 12 + 12 * (half == "pm") if half else int(hours)
        return hour * 60 + int(minutes or 0)

    start, end = minute(*span.groups("")[:3]), minute(*span.groups("")[3:])
    # In "1-5pm", the start could be either half of the day.
    if (
        bool(span[3]) != bool(span[6])
        or start >= MINUTES_A_DAY
        or end > MINUTES_A_DAY
        or start == end
    ):
        raise _bad_hours(span[0])
    if 0 < end < start < 13 * 60:
        # Most likely 9:00-5:00 for an office day, which would let someone in all night.
        raise GaitgateError(
            f"{span[0]!r} would run from the morning into the next day; use the 24-hour clock, "
            "or write the two days' hours apart"
        )
    if not span[3] and re.fullmatch("[1-6]", span[1]) and start < end < 13 * 60:
        # Likewise "9-12, 1-5".
        raise GaitgateError(
            f"{span[0]!r} could be night or afternoon; add am or pm, or write it like 01:00-05:00"
        )
    return start, end if end > start else end + MINUTES_A_DAY


def _days(word: str) -> set[int]:
    parts = _DAY_SETS.get(word, word).split("-")
    ends = [n for p in parts for n, day in enumerate(DAYS) if len(p) > 1 and day.startswith(p)]
    if len(ends) != len(parts) or len(parts) > 2:
        raise _bad_hours(word)
    return {(ends[0] + step) % 7 for step in range((ends[-1] - ends[0]) % 7 + 1)}


def _bad_hours(text: str) -> GaitgateError:
    return GaitgateError(f"cannot read {text!r}; write hours like 'mon-fri 08:00-18:00; sat'")


def describe_hours(hours: Hours | None) -> str:
    """In words that parse_hours reads back."""
    if hours is None:
        return "always"
    days_of = defaultdict(list)
    for start, end in hours:
        day, minute = divmod(start, MINUTES_A_DAY)
        until = (end - 1) % MINUTES_A_DAY + 1
        days_of[f"{minute // 60:02}:{minute % 60:02}-{until // 60:02}:{until % 60:02}"].append(day)
    rules = []
    for times, days in days_of.items():
        names = [DAYS[day][:3] for day in days]
        unbroken = 2 < len(days) == days[-1] - days[0] + 1
        rules.append(f"{f'{names[0]}-{names[-1]}' if unbroken else ','.join(names)} {times}")
    return "; ".join(rules)


def parse_time(text: str, zone: tzinfo | None, *, end: bool = False) -> float:
    """Unix time. As the `end` of a period, a date without a time includes that whole day."""
    text = " ".join(text[:MAX_TYPED].replace(", ", " ").split())
    if text.lower() in _DAYS_AGO:
        text = f"{datetime.now(zone) - timedelta(_DAYS_AGO[text.lower()]):%Y-%m-%d}"
    readings = _readings(text)
    if len(readings) > 1:
        form = "%Y-%m-%d %H:%M" if ":" in text else "%Y-%m-%d"
        either = " or ".join(sorted(f"{reading:{form}}" for reading in readings))
        raise GaitgateError(f"{text!r} could be {either}; write it in one of those ways")
    if not readings or not 2000 <= (moment := min(readings)).year < 9999:
        raise GaitgateError(f"cannot read {text!r}; write 2031-12-31 or '2031-12-31 18:00'")
    if end and ":" not in text:
        moment += timedelta(days=1)
    return moment.replace(tzinfo=moment.tzinfo or zone).timestamp()


@lru_cache(maxsize=4096)  # a spreadsheet repeats its dates, and trying every form is slow
def _readings(text: str) -> frozenset[datetime]:
    if re.search(r" \d\d:\d\d ?-\d\d:\d\d$", text):  # opening hours, not an offset from UTC
        return frozenset()
    # ISO 8601, but for its hours without a colon, which would pass for a whole day.
    if ":" in text or len(text) <= 10:
        with suppress(ValueError):
            return frozenset([datetime.fromisoformat(text)])
    readings = set()
    for date in _DATE_FORMS:
        for clock in _CLOCK_FORMS if ":" in text else ("",):
            with suppress(ValueError):
                readings.add(datetime.strptime(text, date + clock))
    return frozenset(readings)


def local_time(wall: float, zone: tzinfo | None) -> datetime:
    return datetime.fromtimestamp(int(wall), zone).astimezone(zone)
