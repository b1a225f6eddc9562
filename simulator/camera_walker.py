"""A jointed figure whose height, steps and path are known exactly. Metres, with z upward."""

from dataclasses import dataclass

import numpy as np

from gaitgate.edges.motion.series import Doubles

Limb = tuple[Doubles, Doubles, float, int]  # its two ends, its radius and its grey

STANCE = 0.6  # the share of a stride that a foot spends on the ground
UP = np.array([0.0, 0.0, 1.0])
SKIN = 95


@dataclass(frozen=True)
class Walker:
    steps: Doubles  # when each foot lands; they appear at the first, and stand after the last
    start: tuple[float, float]
    heading: float  # degrees from the x axis towards the y axis
    stride_m: float = 1.4
    height_m: float = 1.75
    coat: int = 60
    trousers: int = 35
    girth: float = 0.07  # the trunk's radius, in heights

    def limbs(self, t: float) -> list[Limb]:
        taken = float(np.interp(t, self.steps, np.arange(len(self.steps))))
        tall, angle = self.height_m, np.radians(self.heading)
        ahead = np.array([np.cos(angle), np.sin(angle), 0])
        left = np.cross(UP, ahead)
        under = np.array([*self.start, 0]) + ahead * taken * self.stride_m / 2
        dip = 0.012 * (1 + np.cos(2 * np.pi * taken))
        body = under + tall * (0.01 * np.sin(np.pi * taken) * left - dip * UP)

        def at(level: float, aside: float = 0) -> Doubles:
            return np.asarray(body + tall * (level * UP + aside * left))

        limbs = [(at(0.92), at(0.945), 0.055 * tall, SKIN), (at(0.8), at(0.9), 0.028 * tall, SKIN)]
        for side in (-1, 1):
            cycle = (taken / 2 + (side + 1) / 4 + 0.05) % 1
            swing = max(cycle - STANCE, 0) / (1 - STANCE)
            reach = (STANCE / 2 - cycle + (1 - np.cos(np.pi * swing)) / 2) * self.stride_m
            lift = 0.022 + 0.05 * np.sin(np.pi * swing)
            ankle = under + reach * ahead + tall * (side * 0.05 * left + lift * UP)
            hip, shoulder = at(0.52, side * 0.05), at(0.8, side * 0.115)
            slack = max((0.255 * tall) ** 2 - ((hip - ankle) ** 2).sum() / 4, 0)
            knee = (hip + ankle) / 2 + np.sqrt(slack) * ahead
            hand = at(0.48, side * 0.13) - 0.11 * tall * np.cos(2 * np.pi * cycle) * ahead
            limbs += [
                (hip, knee, 0.042 * tall, self.trousers),
                (knee, ankle + 0.02 * tall * UP, 0.03 * tall, self.trousers),
                (ankle - 0.03 * tall * ahead, ankle + 0.05 * tall * ahead, 0.022 * tall, 25),
                (at(0.56, side * 0.03), at(0.77, side * 0.04), self.girth * tall, self.coat),
                (shoulder, hand, 0.025 * tall, self.coat + 12),
            ]
        return limbs


def crossing(
    at: float,
    middle: tuple[float, float],
    heading: float,
    cadence: float,
    stride: float,
    tall: float,
) -> Walker:
    """Twenty steps, of which the tenth falls at `middle`."""
    angle = np.radians(heading)
    start = middle[0] - 5 * stride * np.cos(angle), middle[1] - 5 * stride * np.sin(angle)
    return Walker(at + np.arange(21) * 60 / cadence, start, heading, stride, tall)
