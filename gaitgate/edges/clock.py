"""The real time, for those who may read it."""

import time

from gaitgate.core.events import Moment


def now() -> Moment:
    return Moment(time.monotonic(), time.time())
