"""The demo's scenario, told as a story while it plays."""

import asyncio
from collections.abc import Callable
from pathlib import Path

from gaitgate.core.actions import AlertKind, Outcome

from .outcomes import Happening
from .runs import play_live
from .scenario import load_scenario

SCENARIO = Path(__file__).parent / "scenarios" / "demo.yaml"


async def tell_story(say: Callable[[str], None]) -> list[str]:
    """Returns what went wrong, if anything."""
    scenario = load_scenario(SCENARIO)
    told = asyncio.get_running_loop()

    def tell(happening: Happening) -> None:
        if happening.what == Outcome.UNLOCKED:
            say(f"   The gate unlocks: {happening.says}.\n")
            told.call_later(1, say, "3. Someone else takes the phone and walks up to the gate...")
        elif happening.what == Outcome.KEPT_SHUT:
            say(f"   The gate stays shut: {happening.says}.")
        elif happening.what == AlertKind.INTRUDER:
            say(f"   Intruder alert! {happening.says}.\n")
        else:
            say(f"   {happening}")

    say("A phone, a beacon and a lock are simulated. The broker and the daemon are real, and so")
    say("are the walks: two people from the MotionSense data set, whom the model never saw.\n")
    say("1. The owner enrols with a minute of walking, phone in pocket.\n")
    say("2. On another walk, with the phone pocketed anew, the owner comes home...")
    world = await play_live(scenario, None, tell)
    return world.failures()
