"""What each network is given of a window. Training and serving share this code."""

from collections.abc import Callable

import numpy as np

from gaitgate.recognition.walking import Strides
from gaitgate.recognition.windows import RATE, WINDOW, Floats

HARMONICS = 12
_TAPER = np.sqrt(np.hanning(WINDOW + 2)[1:-1]).astype(np.float32)
_TAPER /= _TAPER.sum()
_I, _J = np.array([(i, j) for i in range(3) for j in range(i, HARMONICS - i - 1)]).T
_K = _I + _J + 1


def harmonics(strides: Strides) -> Floats:
    """Sizes and phase couplings of the stride's harmonics, blind to turns and mirrorings."""
    gravity = strides.acc @ _TAPER
    up = gravity / np.linalg.norm(gravity, axis=1, keepdims=True)
    size = np.linalg.norm(strides.acc, axis=1, keepdims=True)
    signals = np.concatenate([strides.acc, size], axis=1)
    signals = (signals - (signals @ _TAPER)[..., None]) * _TAPER
    turns = np.arange(WINDOW, dtype=np.float32) / RATE / strides.period[:, None]
    waves = np.exp(-2j * np.pi * turns).astype(np.complex64)
    spectrum = signals @ np.cumprod(np.repeat(waves[..., None], HARMONICS, axis=2), axis=2)
    v, m = (up[..., None] * spectrum[:, :3]).sum(axis=1), spectrum[:, 3]
    h = spectrum[:, :3] - up[..., None] * v[:, None]
    sizes = np.stack([np.abs(v), np.abs(m), np.linalg.norm(h, axis=1)], axis=1)
    scale = (sizes + 0.02) ** -0.67
    v, m, h = v * scale[:, 0], m * scale[:, 1], h * scale[:, 2:]
    couplings = np.concatenate(
        [
            v[:, _I] * v[:, _J] * v[:, _K].conj(),
            m[:, _I] * m[:, _J] * m[:, _K].conj(),
            (h[..., _I] * h[..., _J]).sum(axis=1) * v[:, _K].conj(),
            (h[..., _I] * h[..., _K].conj()).sum(axis=1) * v[:, _J],
            (h[..., _J] * h[..., _K].conj()).sum(axis=1) * v[:, _I],
            v * m.conj(),
        ],
        axis=1,
    )
    logs = np.log(np.column_stack([sizes.reshape(len(v), -1) + 0.05, strides.period]))
    return np.concatenate([logs, couplings.real, couplings.imag], axis=1, dtype=np.float32)


FRONT_ENDS: dict[str, Callable[[Strides], Floats]] = {"embedding": harmonics}
