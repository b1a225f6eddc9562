"""What gaitgate is compared with. Each runs as a process: `python -m ...rivals KIND PORT`.

For each line on its standard input, it prints the messages handled and its processor time.
"""

import json
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion

from gaitgate.edges.mqtt import topics
from gaitgate.recognition.scorers import load_scorer
from gaitgate.recognition.walking import Strides
from gaitgate.recognition.windows import GRID


def the_papers_way() -> Callable[[MQTTMessage], object]:
    """JSON, the latest window, the Transformer, a cosine. No signature, and no other check."""
    scorer = load_scorer("transformer")
    template, one = np.ones(scorer.width, np.float32), np.ones(1, np.float32)
    recent: dict[str, Any] = {}

    def score(message: MQTTMessage) -> float:
        frame = json.loads(message.payload)
        new = np.column_stack([frame["t"], frame["acc"]])
        rows = np.concatenate([recent.get(message.topic, new[:0]), new])
        recent[message.topic] = rows = rows[rows[:, 0] > rows[-1, 0] + GRID[0] - 0.1]
        axes = [np.interp(rows[-1, 0] + GRID, rows[:, 0], axis) for axis in rows[:, 1:].T]
        [embedding] = scorer.embed(Strides(np.array([axes], np.float32), one, one))
        return float(embedding @ template / np.linalg.norm(embedding))

    return score


def main(kind: str, port: str) -> None:
    work = the_papers_way() if kind == "baseline" else None
    handled = 0

    def on_message(client: Client, _: object, message: MQTTMessage) -> None:
        nonlocal handled
        handled += 1
        if work:
            work(message)

    client = Client(CallbackAPIVersion.VERSION2)
    client.on_message = on_message
    client.connect("127.0.0.1", int(port))
    client.subscribe(topics.motion("+"))
    client.loop_start()
    for _ in sys.stdin:
        print(handled, time.process_time(), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
