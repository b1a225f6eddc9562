"""Plays a world straight into the daemon's engine, as fast as it will go."""

from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress

from gaitgate.core.actions import Action
from gaitgate.core.events import CameraReport, Moment
from gaitgate.daemon.engine import Engine
from gaitgate.daemon.scoring import Scoring
from gaitgate.daemon.timers import IDLE_TICK_S
from gaitgate.edges.store.store import Store
from gaitgate.errors import BadMessage

from .site import Site
from .world import ONLOOKER, Post, World

GATHER_S = 5.0
BOOTED_AT = 1000.0  # like a real steady clock, ours does not start at zero


class VirtualRun:
    def __init__(
        self, site: Site, wall: float, watch: Callable[[Action], None] = lambda action: None
    ) -> None:
        self.engine = Engine(site.config, run="virtual")
        with Store(site.config.store) as store:
            self.engine.apply(store.changes(0))
        self._watch = watch
        self._scored = BOOTED_AT
        self._wall_offset = wall - BOOTED_AT
        self._now = Moment(BOOTED_AT, wall)
        self._posts: deque[Post] = deque()

    def play(self, world: World, seen: Iterable[CameraReport] = ()) -> None:
        reports = iter(seen)
        report = next(reports, None)
        self._world, engine = world, self.engine
        engine.scoring.set_challenge(world.challenge)
        self._carry_out(engine.set_connected(True, self._now))
        self._deliver(world.begin(self._now))
        while not world.over(self._now):
            steady = min(world.next_cue, self._now.steady + IDLE_TICK_S)
            self._now = Moment(steady, steady + self._wall_offset)
            while report and report.at <= steady:
                self._carry_out(engine.handle([report], self._now))
                report = next(reports, None)
            self._deliver(world.advance(self._now))
            self._carry_out(engine.tick(self._now, None if self._must_score() else 0))
        self._deliver(())

    def _must_score(self) -> bool:
        """While no phone is arriving, no verdict is awaited, and scoring is cheaper in batches."""
        scoring = self.engine.scoring
        unwatched = isinstance(scoring, Scoring) and not scoring.triage.near
        if unwatched and self._now.steady - self._scored < GATHER_S:
            return False
        self._scored = self._now.steady
        return True

    def _deliver(self, posts: Iterable[Post]) -> None:
        self._posts.extend(posts)
        while self._posts:
            # A broker clears `retain` for those who are subscribed already.
            message = self._posts.popleft().message._replace(retain=False)
            with suppress(BadMessage):  # dropped, as by the daemon
                self._carry_out(self.engine.receive(message, self._now))

    def _carry_out(self, actions: list[Action]) -> None:
        for action in actions:
            self._watch(action)
            if command := self.engine.command(action, self._now):
                self._posts += self._world.receive(f"lock.{action.gate}", command, self._now)
            if announcement := self.engine.announcement(action):
                self._world.receive(ONLOOKER, announcement, self._now)
