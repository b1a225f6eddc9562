"""Makes up things that a phone, an app or a way of carrying might do to everyone's motion.

No list of real faults would be complete, so each kind is drawn from far more widely than is likely.
An entry that stands twice among the choices is drawn twice as often.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from gaitgate.recognition.features import pocket_frame
from gaitgate.recognition.walking import Strides
from gaitgate.recognition.windows import RATE, WINDOW, Doubles, Floats
from gaitgate.training.augment import turned

MARGIN = 64  # points either side of a window, which filters and clocks may draw on
HOW_MANY = 0.1, 0.5, 0.3, 0.1  # the chances of no fault, one, two and three at once
UPRIGHT_SHARE = 0.5  # of crowds whose phones all stand the same way up
SLOW_SHARE = 0.3  # of phones that also give only the 20 to 33 readings a second that are allowed

_POINTS = np.arange(-MARGIN, WINDOW + MARGIN)
_HZ = np.fft.rfftfreq(len(_POINTS), 1 / RATE)

Points = NDArray[np.integer | np.floating]
Response = NDArray[np.inexact]  # to each of _HZ


def known(strides: Strides, rng: Generator) -> Iterator[Floats]:
    """The windows under each fault on the list."""
    yield from map(_windows, _listed(_lengthened(strides), rng))
    for degrees in (-60, 60, 90):  # a pocket on the side of the thigh
        yield turned(strides.acc, strides.acc, np.full(len(strides), np.radians(degrees), "f4"))


def _listed(acc: Doubles, rng: Generator) -> Iterator[Doubles]:
    points, gravity = np.arange(acc[0].size), acc.mean(axis=2, keepdims=True)
    yield from (_slow(acc, hz) for hz in (13, 15, 17.5, 20, 24))
    for hz in (3, 5, 7, 8.5, 10, 13, 16, 20, 25):  # an app that repeats a reading until the next
        yield _read(acc, (points * hz // RATE * RATE / hz).astype(int), points)
    responses = (
        *(1 / (1 + 2j * np.pi * _HZ * seconds) for seconds in (0.04, 0.09, 0.18)),  # smoothing
        *(np.sinc(_HZ * seconds) for seconds in (0.06, 0.08, 0.1, 0.13, 0.2)),  # a moving average
        *(1 / (1 + 1.4j * _HZ / hz - (_HZ / hz) ** 2) for hz in (7, 10)),  # a sensor's low-pass
        *(np.where(_HZ > 0, _HZ**4 / (_HZ**4 + hz**4), 1) for hz in (1.5, 3)),  # gravity's filter
    )
    yield from (_through(acc, response) for response in responses)
    for lost in (0.15, 0.3, 0.5):  # of every second
        heard = points[points % RATE > lost * RATE]
        yield _read(acc, heard, heard)
    for axis in np.eye(3)[:, :, None, None]:
        yield from (acc + (gain - 1) * axis * (acc - gravity) for gain in (0, 0.25, 2))
        yield from (acc + axis * (np.roll(acc, late, axis=2) - acc) for late in (-3, 3))
    yield from (acc[axes] for axes in ([0, 0, 2], [0, 1, 0], [0, 1, 1]))
    noisy = acc + rng.normal(0, 2, acc.shape)
    yield from (noisy, _slow(noisy, 25), acc.clip(-12, 12))
    yield acc * (rng.random(acc[0].shape) > 0.05)  # readings of zero
    yield from (acc * (points % every > 0).reshape(acc[0].shape) for every in (5, 7, 10, 14))
    yield _read(acc, points // 10 * 20 + 9 - points, points)  # each batch backwards
    yield from (acc + 2 * _wave(acc, hz) for hz in np.arange(3.5, 20))


def amiss(strides: Strides, rng: Generator) -> Floats:
    """The windows, all with the same made-up faults."""
    if rng.random() < UPRIGHT_SHARE:
        strides = replace(strides, acc=pocket_frame(strides)[:, [2, 0, 1]])
    acc = _lengthened(strides)
    for kind in rng.integers(len(_KINDS), size=rng.choice(len(HOW_MANY), p=HOW_MANY)):
        strength = rng.choice([1, rng.uniform(0.25, 1)])
        acc = acc + strength * (_KINDS[kind](acc, rng) - acc)
    return _windows(_slow(acc, rng.uniform(20, 33)) if rng.random() < SLOW_SHARE else acc)


def _lengthened(strides: Strides) -> Doubles:
    """(axis, window, time), as faults take it. Each window goes on by repeating its strides."""
    period = np.rint(strides.period[:, None, None] * RATE).astype(int)
    after = WINDOW - period + (_POINTS - WINDOW) % period
    points = np.where(_POINTS < WINDOW, _POINTS, after)
    points = np.where(_POINTS < 0, _POINTS % period, points)
    return np.take_along_axis(strides.acc, points, axis=2).transpose(1, 0, 2).astype(float)


def _windows(acc: Doubles) -> Floats:
    return np.ascontiguousarray(acc[:, :, MARGIN:-MARGIN].transpose(1, 0, 2), np.float32)


def _about(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def _response(rng: Generator) -> Response:
    """Smoothing, a filter for gravity, a swinging bag, a delay, or anything between."""
    high, middle, low = (1j * _HZ / _about(rng, *hz) for hz in ((2, 14), (0.7, 12), (0.2, 3)))
    damping, knots = _about(rng, 0.15, 1.5), rng.integers(3, 12)
    gains = rng.random() * (rng.normal(0, 0.6, knots) + 1j * rng.normal(0, 1.2, knots))
    echo = rng.choice([1, rng.uniform(0.2, 0.7)])
    ringing = 1 + damping * middle + middle**2
    responses = (
        (1 + high) ** -rng.integers(1, 3),
        (1 + 1.4 * high + high**2) ** -rng.integers(1, 3),
        np.sinc(_HZ * _about(rng, 0.04, 0.25)),
        low / (1 + low),
        (1 + damping * middle) / ringing,
        1 + rng.uniform(-2, 4) * damping * middle / ringing,
        (1 - middle) / (1 + middle),
        1 - echo + echo * np.exp(-2j * np.pi * _HZ * _about(rng, 0.02, 0.6)),
        np.exp(np.interp(np.sqrt(_HZ), np.linspace(0, 5, knots), gains)),
        np.exp(np.interp(np.sqrt(_HZ), np.linspace(0, 5, knots), gains)),
        np.full(len(_HZ), _about(rng, 0.3, 3)),
    )
    return np.where(_HZ > 0, responses[rng.integers(len(responses))], 1)


def _filtered(acc: Doubles, rng: Generator) -> Doubles:
    own = np.array([_response(rng) for _ in acc])
    alike, one_only = own[[0, 0, 0]], np.where(_one_axis(rng)[:, 0], own, 1)
    return _through(acc, rng.choice([alike, alike, own, one_only])[:, None])


def _through(acc: Doubles, response: Response) -> Doubles:
    return np.fft.irfft(np.fft.rfft(acc) * response)


def _carried(acc: Doubles, rng: Generator) -> Doubles:
    """A coat, a bag or a hand: it hangs on springs, and may be swung or knocked at each stride."""
    lowest, highest = [0.6, 2.5, 0.6], [3.5, 8, 3.5]  # in Hz; an upright phone bounces along y
    ratios = 1j * _HZ / np.exp(rng.uniform(np.log(lowest), np.log(highest)))[:, None, None]
    damped = 1 + rng.uniform(0.3, 1.4, (3, 1, 1)) * ratios
    hanging = _through(
        acc, np.where(_HZ > 0, rng.uniform(0.3, 1), 1) * damped / (damped + ratios**2)
    )
    if rng.random() < 0.5:
        steps = np.fft.rfft(np.linalg.norm(acc, axis=0)) * ((_HZ > 1.3) & (_HZ < 2.4))
        phase = np.unwrap(np.angle(np.fft.ifft(steps, len(_POINTS)))) / 2
        multiples = np.arange(1, rng.choice([3, 9]))
        sizes = rng.normal(0, _about(rng, 0.5, 3), (3, len(multiples), 2)) @ [1, 1j] / multiples
        phases = multiples[:, None, None] * phase
        waves = np.exp(1j * phases)
        hanging += np.tensordot(sizes, waves, 1).real
    return hanging


def _one_axis(rng: Generator) -> NDArray[np.bool_]:
    return np.asarray(np.arange(3)[:, None, None] == rng.integers(3))


def _mixed(acc: Doubles, rng: Generator) -> Doubles:
    """Axes that are turned, crossed, doubled, dead, or off in gain or offset."""
    same = np.eye(3)
    matrices = (
        np.linalg.qr(rng.normal(size=(3, 3)))[0],
        same + rng.normal(0, rng.uniform(0.1, 0.7), (3, 3)),
        same[rng.integers(3, size=3)],
        np.where(_one_axis(rng)[:, 0], same * rng.choice([0, _about(rng, 0.2, 4)]), same),
    )
    offset = rng.normal(0, 3, (3, 1, 1)) * (rng.random() < 0.3)
    mixed = np.tensordot(rng.choice(matrices), acc, 1) + offset
    return np.asarray(mixed * 9.8 / (np.linalg.norm(mixed.mean(axis=2), axis=0).mean() + 1e-6))


def _bent(acc: Doubles, rng: Generator) -> Doubles:
    """Readings that are clipped, coarse, wrapped round, unsigned, or picked from several."""
    size, gravity = _about(rng, 1, 10), acc.mean(axis=2, keepdims=True)
    rank = rng.choice([0, 0.5, 0.5, 1])
    bends: tuple[Callable[[], Doubles], ...] = (
        lambda: acc.clip(-9 - size, 9 + size),
        lambda: gravity + size * np.tanh((acc - gravity) / size),
        lambda: np.round(acc / size) * size,
        lambda: (acc + 14 + size) % (28 + 2 * size) - 14 - size,
        lambda: np.abs(acc),
        lambda: np.maximum(acc, gravity - size + 1),
        lambda: 9.8 * acc / (np.linalg.norm(acc, axis=0) + 1e-6),
        lambda: _ranked(acc, round(size) + 2, rank),
        lambda: _ranked(acc, round(size) + 2, rank),
    )
    return np.where(_one_axis(rng) | (rng.random() < 0.75), bends[rng.integers(len(bends))](), acc)


def _ranked(acc: Doubles, count: int, rank: float) -> Doubles:
    recent = np.sort([np.roll(acc, back, axis=2) for back in range(count)], axis=0)
    return np.asarray(recent[round(rank * (count - 1))])


def _disturbed(acc: Doubles, rng: Generator) -> Doubles:
    """Noise, a hum or a swing, and readings that are replaced."""
    points = np.arange(acc[0].size).reshape(acc[0].shape)
    size, direction = _about(rng, 0.7, 6), rng.normal(0, 0.6, (3, 1, 1))
    wave = _wave(acc, _about(rng, 0.6, 22))
    every = _about(rng, 3, 60)
    replaced = rng.choice([points % round(every) == 0, rng.random(points.shape) < 1 / every])
    disturbed = (
        acc + _filtered(rng.normal(0, size / 1.5, acc.shape), rng),
        acc + size * direction * wave,
        acc + size * direction * np.sign(wave),
        np.where(replaced, rng.choice([0, 4 * size]) * direction, acc),
    )
    return np.asarray(disturbed[rng.integers(len(disturbed))])


def _wave(acc: Doubles, hz: float) -> Doubles:
    """A hum that runs on from each window to the next."""
    phases = 2 * np.pi * hz / RATE * np.arange(acc[0].size)
    return np.asarray(np.sin(phases).reshape(acc.shape[1:]))


def _retimed(acc: Doubles, rng: Generator) -> Doubles:
    """Readings that are few, repeated or lost, or whose batches are stamped or ordered wrongly."""
    points, batch = np.arange(acc[0].size), round(_about(rng, 3, 60))
    place, held = points % batch, rng.uniform(1.3, 12)
    heard = points[place >= batch * rng.uniform(0.1, 0.6)]
    pairs = (
        (heard, heard),
        (points // held * held, points),
        (points, points - place * rng.uniform(0.5, 1)),
        (points + batch - 1 - 2 * place, points),
        (points - place + (place + rng.integers(batch)) % batch, points),
        (points + rng.normal(0, _about(rng, 0.5, 4), len(points)), points),
    )
    drawn = rng.integers(len(pairs) + 1)
    return _read(acc, *pairs[drawn]) if drawn < len(pairs) else _slow(acc, rng.uniform(12, 22))


def _slow(acc: Doubles, hz: float) -> Doubles:
    points = np.arange(0, acc[0].size, RATE / hz)
    return _read(acc, points, points)


def _paced(acc: Doubles, rng: Generator) -> Doubles:
    """A wrong clock, or a building of slow or quick walkers."""
    starts = np.arange(0, acc[0].size, len(_POINTS))[:, None]
    middle = (len(_POINTS) - 1) / 2
    read = starts + middle + (_POINTS + MARGIN - middle) * _about(rng, 0.65, 1.35)
    return _read(acc, read.ravel(), np.arange(acc[0].size))


def _read(acc: Doubles, taken: Points, stamped: Points) -> Doubles:
    """What is made of readings that were taken at some points, and said to be of others."""
    points = np.arange(acc[0].size)
    axes = [np.interp(points, stamped, np.interp(taken, points, axis.ravel())) for axis in acc]
    return np.reshape(axes, acc.shape)


_KINDS = (
    *[_filtered] * 4,
    *[_carried] * 3,
    _mixed,
    _mixed,
    _bent,
    _disturbed,
    _retimed,
    _retimed,
    _paced,
)
