"""What has been examined and dropped since the metrics and the log were last told."""

from collections import Counter

from gaitgate.errors import BadMessage


class Tally:
    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()  # seconds "walking" and "other"; drops by fault
        self._examples: dict[str, BadMessage] = {}

    def drop(self, error: BadMessage) -> None:
        self.counts[error.fault] += 1
        self._examples.setdefault(error.fault, error)

    def take_examples(self) -> list[BadMessage]:
        """The first drop for each fault."""
        examples, self._examples = self._examples, {}
        return list(examples.values())
