"""The rhythm of steps in any signal that walking moves: a phone's shaking, or a figure's shape."""

import numpy as np

from gaitgate.edges.motion.series import Doubles

STEP_HZ = (70 / 60, 156 / 60)
_GRID_HZ = 100


def rough_step_hz(t: Doubles, signals: Doubles) -> float | None:
    """From the autocorrelation of the columns of `signals`. None if nothing repeats.

    A walk repeats after two steps, and after one only where left and right look alike. So each
    step that a person could take is judged by both lags, and a stride is too long to be one.
    """
    grid = np.arange(t[0], t[-1], 1 / _GRID_HZ)
    even = np.array([np.interp(grid, t, signal) for signal in signals.T])
    power = (np.abs(np.fft.rfft(even, 2 * len(grid))) ** 2).sum(axis=0)
    correlation = np.fft.irfft(power)[: len(grid)]

    def at(lags: Doubles) -> Doubles:
        return np.asarray(np.interp(lags, np.arange(len(grid)), correlation, right=0))

    steps = np.arange(_GRID_HZ / STEP_HZ[1], _GRID_HZ / STEP_HZ[0], 0.25)
    step, stride = at(steps), at(2 * steps)
    merit = stride + np.minimum(step, stride).clip(0) - at(steps / 2) - at(1.5 * steps)
    middle, beside = merit[1:-1], np.maximum(merit[:-2], merit[2:])
    peaks = middle * (middle >= beside)
    return float(_GRID_HZ / steps[1 + peaks.argmax()]) if peaks.max() > 0 else None


def waves(t: Doubles, hz: float, multiples: tuple[float, ...] = (1,)) -> Doubles:
    """Columns to regress on: 1, the time from the middle, and a cosine and sine per multiple."""
    since = t - t.mean()
    angles = [2 * np.pi * hz * multiple * since for multiple in multiples]
    return np.array([since**0, since, *(f(a) for a in angles for f in (np.cos, np.sin))]).T


def fit_step_hz(t: Doubles, signals: Doubles, rough: float) -> tuple[float, float, float]:
    """The rate whose waves explain most, its standard error, and the share explained."""
    # Finer than the peak is wide, however long the walk.
    rates = rough * np.linspace(0.92, 1.08, 17 + int(2 * np.ptp(t)))
    for _ in range(2):
        bases = np.linalg.qr(np.array([waves(t, hz, (1, 2)) for hz in rates]))[0]
        explained = ((bases.transpose(0, 2, 1) @ signals) ** 2).sum(axis=(1, 2))
        best = float(rates[explained.argmax()])
        rates = best + (rates[1] - rates[0]) * np.linspace(-1, 1, 21)
    share = float(np.clip(explained.max() / (signals**2).sum(), 1e-6, 1))
    # The Cramér-Rao bound for a tone in noise, with the noise renewed a few times a step.
    independent = min(len(t), 8 * best * np.ptp(t))
    error = np.sqrt(12 * (1 - share) / share / independent) / (2 * np.pi * np.ptp(t))
    return best, float(error), share


def peak_times(t: Doubles, signal: Doubles, hz: float) -> Doubles:
    """When the part of `signal` near this rate peaks: once a step, following small changes."""
    grid = np.arange(t[0], t[-1], 0.25 / hz)
    nearness = np.exp(-0.5 * ((t - grid[:, None]) * hz) ** 2)
    level = nearness @ signal / nearness.sum(axis=1)
    turning = np.exp(-2j * np.pi * hz * (t - t[0]))
    local = nearness @ ((signal - np.interp(t, grid, level)) * turning)
    count = np.maximum.accumulate(hz * (grid - t[0]) + np.unwrap(np.angle(local)) / (2 * np.pi))
    return np.asarray(np.interp(np.arange(np.ceil(count[0]), count[-1]), count, grid))
