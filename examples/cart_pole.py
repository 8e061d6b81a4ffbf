"""A small neural network learns to swing a pole up and balance it. The whole episode runs inside the kernel."""

import numpy as np
from numpy.typing import NDArray

import cardumen

Reals = NDArray[np.float64]

INPUTS, HIDDEN = 5, 8
WEIGHTS = (INPUTS + 2) * HIDDEN
STEPS, STEP_SECONDS = 400, 0.02
CART_MASS, POLE_MASS, HALF_POLE, GRAVITY, LARGEST_FORCE, HALF_TRACK = 1.0, 0.1, 0.5, 9.81, 10.0, 2.4


def force(weights: Reals, senses: Reals) -> float:
    layers = weights.reshape(INPUTS + 2, HIDDEN)
    hidden = np.tanh(senses @ layers[:INPUTS] + layers[INPUTS])
    return LARGEST_FORCE * np.tanh(hidden @ layers[INPUTS + 1])


def mean_height(weights: Reals) -> float:
    """From 0 for a pole that hangs to 1 for one that stands. Time off the track counts as 0."""
    place, speed, angle, spin, total = 0.0, 0.0, np.pi, 0.0, 0.0
    for _ in range(STEPS):
        sine, cosine = np.sin(angle), np.cos(angle)
        push = force(weights, np.array([place, speed / 2, sine, cosine, spin / 5]))
        # Barto, Sutton and Anderson (1983), with no friction.
        free = (push + POLE_MASS * HALF_POLE * spin**2 * sine) / (CART_MASS + POLE_MASS)
        turning = (GRAVITY * sine - cosine * free) / (
            HALF_POLE * (4 / 3 - POLE_MASS * cosine**2 / (CART_MASS + POLE_MASS))
        )
        speed += STEP_SECONDS * (free - POLE_MASS * HALF_POLE * turning * cosine / (CART_MASS + POLE_MASS))
        spin += STEP_SECONDS * turning
        place += STEP_SECONDS * speed
        angle += STEP_SECONDS * spin
        if abs(place) > HALF_TRACK:
            break
        total += (1 + cosine) / 2
    return total / STEPS


if __name__ == "__main__":
    result = cardumen.maximize(
        mean_height,
        [(-4, 4)] * WEIGHTS,
        algorithm="snes",
        population=256,
        generations=1000,
        target=0.85,
        precision="single",
        seed=1,
        compile=True,
    )
    print(result)
