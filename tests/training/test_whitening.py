import numpy as np
import pytest

torch = pytest.importorskip("torch")

from gaitgate.training.networks import Quieten, Squash  # noqa: E402
from gaitgate.training.whitening import noisiest  # noqa: E402


def test_the_noisiest_directions_come_down_to_the_next_and_the_rest_stay():
    rng = np.random.default_rng(0)
    axes = np.linalg.qr(rng.normal(size=(6, 6)))[0]
    person = np.arange(200).repeat(50)
    noise = rng.normal(size=(len(person), 6)) * [6, 4, 2, 1, 1, 1] @ axes
    noisy = noisiest(noise + rng.normal(size=(200, 6))[person], person, 2)
    left = Quieten(np.zeros(6, "f4"), noisy)(torch.tensor(noise).float()).numpy() @ axes.T
    assert left.std(axis=0) == pytest.approx([2, 2, 2, 1, 1, 1], rel=0.1)


def test_one_large_number_does_not_make_two_walks_alike():
    rows = torch.tensor(np.random.default_rng(0).normal(size=(2, 1024)) / 32)
    rows[:, 0] = 1
    assert torch.cosine_similarity(*rows, dim=0) > 0.4
    assert torch.cosine_similarity(*Squash(1024)(rows), dim=0) < 0.1
