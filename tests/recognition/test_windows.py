import numpy as np
from demo_walks import in_turn, walk

from gaitgate.recognition.samples import Samples
from gaitgate.recognition.windows import GRID, MOST_PENDING, Windower, cut, stack


def test_a_window_holds_the_signal_at_its_own_times():
    t = 1.7e9 + np.cumsum(np.random.default_rng(0).uniform(0.005, 0.015, 900))
    ticks = cut(Samples(t, np.float32(np.outer(t - t[0], [1, 2, -1]))))
    assert ticks.filled.tolist() == [False] * 4 + [True] * (len(ticks) - 4)
    times = (ticks.at[ticks.filled] - t[0])[:, None] + GRID - 0.005  # between two readings
    assert np.allclose(stack(ticks)[:, 1], 2 * times.clip(0), atol=1e-4)


def test_streams_cut_together_in_any_pieces_give_exactly_their_own_windows():
    rng, windower = np.random.default_rng(0), Windower()
    windower.close(windower.open())
    parts = walk("a-later", 0, 7), walk("b-later", 0, 9)[::6], walk("c-later", 3, 11)
    wholes = [in_turn(*parts, gap=gap) for gap in (0.02, 0.9, 1.1, 50, -3)]
    wholes = [Samples(w.t + clock, w.acc) for w in wholes for clock in (0, -77.7, 1.7e9)]
    streams, sent = [windower.open() for _ in wholes], [0] * len(wholes)
    times, windows = [[] for _ in wholes], [[] for _ in wholes]
    while left := [n for n, whole in enumerate(wholes) if sent[n] < len(whole)]:
        chosen = rng.permutation(left)[:6]
        for n in chosen:
            size = rng.choice([1, 9, 50, 500])
            windower.add(streams[n], wholes[n][sent[n] : sent[n] + size])
            sent[n] += size
        ticks = windower.take([streams[n] for n in chosen])
        for place, n in enumerate(chosen):
            times[n] += ticks.at[ticks.stream == place].tolist()
            windows[n] += list(ticks.windows((ticks.stream == place) & ticks.filled))
    for whole, own_times, own_windows in zip(wholes, times, windows, strict=True):
        assert own_times == cut(whole).at.tolist()
        assert len(own_windows) > 5 and np.array_equal(own_windows, stack(cut(whole)))


def test_a_stream_that_is_never_taken_holds_a_bounded_number_of_samples():
    windower, minute = Windower(), walk("a-later")
    stream = windower.open()
    for number in range(100):
        windower.add(stream, Samples(minute.t + 60 * number, minute.acc))
    assert len(windower.take([stream])) < (MOST_PENDING + len(minute)) / 50 + 2
