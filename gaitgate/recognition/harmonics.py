"""The sizes and phase couplings of the stride's harmonics.

They are blind to how the phone is turned or mirrored, and to where in the stride a window begins:
only sizes and products are kept in which those cancel. Stored templates depend on all of this.
"""

import math
from functools import cache

import numpy as np
from numpy.typing import NDArray

from gaitgate.recognition.filters import HANN, TO_BANDS
from gaitgate.recognition.walking import STRIDE_SECONDS, Strides
from gaitgate.recognition.windows import GRID, WINDOW, Floats

Waves = NDArray[np.complex64]

HARMONICS = 12  # of the stride: about 11 Hz, which a 25 Hz phone still has
PACES = 24  # the columns of `pace`

_PERIODS = 256  # in the table of tapered waves
_LOG_STRIDE = math.log(STRIDE_SECONDS[0]), math.log(STRIDE_SECONDS[1])
_ENVELOPE_HARMONICS = 6
_MOTION_HARMONICS = 8


def _triads(harmonics: int, lowest: int) -> NDArray[np.intp]:
    """Rows i, j, k of harmonics whose frequencies add up, so that a time shift cancels."""
    found = [(i, j, i + j + 1) for i in range(lowest) for j in range(i, harmonics - i - 1)]
    return np.array(found, np.intp).T


def _neighbours(count: int, reach: int) -> NDArray[np.intp]:
    """Pairs among `count` real parts and as many imaginary ones, at most `reach` apart."""
    pairs = np.array(np.triu_indices(2 * count))
    return np.asarray(pairs[:, np.abs(pairs[0] % count - pairs[1] % count) <= reach])


_TRIADS = _triads(HARMONICS, HARMONICS)
_TWIST_TRIADS = _triads(_MOTION_HARMONICS, _MOTION_HARMONICS)
_ENVELOPE_TRIADS = _triads(_ENVELOPE_HARMONICS, 3)
_ENVELOPE_PAIRS = np.triu_indices(4, 1)
_MOTION_PAIRS = _neighbours(_MOTION_HARMONICS, _MOTION_HARMONICS)
_BAND_PAIRS = _neighbours(TO_BANDS.shape[1], 2)


@cache
def _tapered_waves() -> Floats:
    """For each stride period, (WINDOW, real and imaginary part of each harmonic)."""
    table = np.empty((_PERIODS, WINDOW, 2 * HARMONICS), np.float32)
    t, multiples = (GRID - GRID.mean()).astype(np.float32), np.arange(1, HARMONICS + 1, dtype="f4")
    for row, period in enumerate(np.exp(np.linspace(*_LOG_STRIDE, _PERIODS, dtype=np.float32))):
        taper = np.cos(np.pi * np.clip(t / min(3.5 * period, 3.9), -0.5, 0.5)) ** 2
        taper = np.where(taper > 1e-6, taper / taper.sum(), 0)[:, None]
        turns = (2 * np.pi * t / period)[:, None] * multiples
        waves = np.stack([np.cos(turns), -np.sin(turns)], axis=2).reshape(WINDOW, -1) * taper
        constant = taper * waves.sum(axis=0)
        table[row] = waves - constant  # gravity leaves no trace
    return table


def _harmonics(signals: Floats, period: Floats) -> Waves:
    """(signal, harmonic, window) of (window, signal, time)."""
    low, high = _LOG_STRIDE
    rows = ((np.log(period) - low) * ((_PERIODS - 1) / (high - low)) + 0.5).astype(np.intp)
    found = signals @ _tapered_waves().take(rows, axis=0, mode="clip")
    return np.ascontiguousarray(found.view(np.complex64).transpose(1, 2, 0))


def _upright(acc: Floats) -> Floats:
    """The acceleration's size, its part along gravity, and its parts along two level axes."""
    gravity: Floats = acc.sum(axis=2)
    squares = (gravity * gravity).sum(axis=1, keepdims=True)
    up: Floats = gravity / np.sqrt(squares)
    mirror = up.copy()  # a Householder reflection swaps the first axis with `up`
    mirror[:, 0] += np.copysign(1, up[:, 0])
    first = mirror[:, :1]
    scaled = mirror / abs(first)
    outer = mirror[:, :, None] * scaled[:, None]
    frame = np.eye(3, dtype=np.float32) - outer
    frame[:, 0] = up
    return _with_size(frame @ acc)


def _with_size(acc: Floats) -> Floats:
    return np.concatenate([np.sqrt(np.einsum("nat,nat->nt", acc, acc))[:, None], acc], axis=1)


def _parts(*waves: Waves) -> Floats:
    joined = np.concatenate(waves)
    return np.concatenate([joined.real, joined.imag])


def _sizes(waves: Waves, period: Floats) -> tuple[Waves, Floats]:
    """Evens out the sizes, or the first two harmonics would drown the rest."""
    power = waves.real**2 + waves.imag**2
    power[2] = power[3] = power[2] + power[3]
    sizes = np.sqrt(power)
    waves = waves * (sizes + 0.02) ** -0.6
    logs = np.log(sizes[:3].reshape(3 * HARMONICS, -1) + 0.05)
    return waves, np.concatenate([logs, 3 * np.log(period)[None]])


def _couplings(waves: Waves) -> Floats:
    """How the harmonics are timed against each other, and in which level directions they move."""
    m, v, x, y = waves
    (mi, vi, xi, yi), (mj, vj, xj, yj) = waves[:, _TRIADS[0]], waves[:, _TRIADS[1]]
    mk, vk, xk, yk = waves.conj()[:, _TRIADS[2]]
    triads = _parts(
        vi * vj * vk,
        mi * mj * mk,
        (xi * xj + yi * yj) * vk,
        (xi * xk + yi * yk) * vj,
        (xj * xk + yj * yk) * vi,
        v * m.conj(),
    )
    lead = v[:_MOTION_HARMONICS].conj()
    motion = _alignments(x[:_MOTION_HARMONICS] * lead, y[:_MOTION_HARMONICS] * lead, _MOTION_PAIRS)
    return np.concatenate([triads, 1.5 * motion])


def _twists(waves: Waves) -> Floats:
    """Sideways motion against forward. A mirror flips each such term, so they go in pairs."""
    _, v, x, y = waves[:, :_MOTION_HARMONICS]
    (vi, xi, yi), (vj, xj, yj) = waves[1:, _TWIST_TRIADS[0]], waves[1:, _TWIST_TRIADS[1]]
    vk, xk, yk = waves[1:, _TWIST_TRIADS[2]].conj()
    apart = _TWIST_TRIADS[0] != _TWIST_TRIADS[1]
    triads = _parts(
        ((xi * yj - yi * xj) * vk)[apart],
        (xi * yk - yi * xk) * vj,
        ((xj * yk - yj * xk) * vi)[apart],
    )
    circling = 2 * (x * y.conj()).imag
    twists = np.concatenate([triads, circling]) * np.tanh(3 * circling[:4, None])
    return np.asarray(twists.reshape(-1, v.shape[1]))


def _alignments(x: Waves, y: Waves, pairs: NDArray[np.intp]) -> Floats:
    """Dot products between level vectors, in which the choice of level axes cancels."""
    a, b = _parts(x), _parts(y)
    i, j = pairs
    return np.asarray(a[i] * a[j] + b[i] * b[j])


def _envelopes(upright: Floats) -> Floats:
    """The level acceleration's size, and how hard the phone is jolted along and across gravity."""
    jerk = (np.roll(upright[:, 1:], 2, axis=2) - upright[:, 1:]) ** 2
    level = upright[:, 2] ** 2 + upright[:, 3] ** 2
    jolts = np.sqrt(np.stack([jerk[:, 0], jerk[:, 1] + jerk[:, 2]], axis=1))
    return np.asarray(np.sqrt(np.concatenate([level[:, None], np.roll(jolts, -1, 2)], axis=1)))


def _rhythm(waves: Waves, envelopes: Floats) -> Floats:
    """Where in the stride the jolts fall. That outlasts stairs better than their exact shape."""
    sizes = np.abs(waves)
    waves = waves * (sizes + 0.02) ** -0.6
    (i, j, k), (p, q), n = _ENVELOPE_TRIADS, _ENVELOPE_PAIRS, waves.shape[2]
    pairs = (waves[p] * waves[q].conj()).reshape(-1, n)
    triads = (waves[:, i] * waves[0, j] * waves[:, k].conj()).reshape(-1, n)
    means = np.log(envelopes.mean(axis=2).T + 0.05)
    return np.concatenate([means, sizes.reshape(-1, n) ** 0.4, _parts(pairs, triads)])


def _texture(upright: Floats) -> Floats:
    """Power in fixed bands, which needs no steady stride, and how level motion follows vertical."""
    motion = upright[:, 1:] - upright[:, 1:].mean(axis=2, keepdims=True)
    spectrum = np.fft.rfft(motion * HANN)
    follows = spectrum[:, 1:] * spectrum[:, :1].conj()
    rows = np.concatenate([spectrum.real**2 + spectrum.imag**2, follows.real, follows.imag], axis=1)
    bands = (
        (rows.reshape(-1, len(TO_BANDS)) @ TO_BANDS).reshape(len(rows), 7, -1).transpose(1, 2, 0)
    )
    vertical, level = bands[0] + 0.1, bands[1] + bands[2] + 0.1
    x, y = (bands[3:5] + 1j * bands[5:]) / np.sqrt(vertical * level)
    return np.concatenate([np.log(vertical), np.log(level), _alignments(x, y, _BAND_PAIRS)])


def _shape(found: Waves, period: Floats) -> list[Floats]:
    waves, sizes = _sizes(found, period)
    return [0.5 * sizes, _couplings(waves), _twists(waves)]


def stride_shape(acc: Floats, period: Floats) -> Floats:
    """A row for each window, whose first axis must point up."""
    return np.concatenate(_shape(_harmonics(_with_size(acc), period), period)).T


def harmonics(strides: Strides) -> Floats:
    """The front end of the scorer of this name: the stride's shape, jolts, texture and pace."""
    upright = _upright(strides.acc)
    envelopes = _envelopes(upright)
    found = _harmonics(np.concatenate([upright, envelopes], axis=1), strides.period)
    rhythm = _rhythm(found[[1, 4, 5, 6], :_ENVELOPE_HARMONICS], envelopes)
    shape = _shape(found[:4], strides.period)
    return np.concatenate([*shape, rhythm, 0.07 * _texture(upright), pace(strides).T]).T


def pace(strides: Strides) -> Floats:
    """Bumps along the stride period, whose dot product is a Gaussian in the change of cadence."""
    centres = np.linspace(*_LOG_STRIDE, PACES, dtype=np.float32)
    distance = np.minimum(np.abs(np.log(strides.period)[:, None] - centres) / 0.035, 6)
    return np.asarray(np.exp(-0.5 * distance**2))
