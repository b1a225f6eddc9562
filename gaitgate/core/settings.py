"""The settings that the core reads, and the base that all settings share."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, model_validator

# Names of gates, receivers, residents and phones go into topics and logins, so they are plain.
NAME_PATTERN = r"^[a-z0-9][a-z0-9_-]{0,39}$"
Name = Annotated[str, StringConstraints(pattern=NAME_PATTERN)]
Seconds = Annotated[float, Field(gt=0, le=86_400)]
Dbm = Annotated[float, Field(ge=-120, le=0)]


class Settings(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, hide_input_in_errors=True
    )


class ApproachRules(Settings):
    enter_dbm: Dbm = -64
    leave_dbm: Dbm = -74
    dwell_s: Seconds = 1.5  # lingering, as opposed to passing
    absent_s: Seconds = 60  # unheard for this long, a phone has been away
    arrive_s: Seconds = 120  # from first being heard to reaching the gate
    patience_s: Annotated[float, Field(gt=0, le=60)] = 15  # at the gate, waiting for a verdict

    @model_validator(mode="after")
    def _leave_is_weaker(self) -> Self:
        if self.leave_dbm >= self.enter_dbm:
            raise ValueError("leave_dbm must be below enter_dbm; try 10 dB below")
        return self


class DoorRules(Settings):
    open_s: Seconds = 5  # how long an unlock lasts
    confirm_s: Seconds = 8  # the wait for the lock's own word, before a poll and again after it
    held_open_s: Seconds = 60


class WitnessRules(Settings):
    on_failure: Literal["keep_shut", "ignore"] = "keep_shut"
    # By how much the steps seen trail the steps felt. Unknown, it need only stay the same.
    delay_s: Annotated[float, Field(ge=-1, le=2)] | None = None


class GateRules(Settings):
    outside: Name  # the receiver that hears arrivals
    inside: Name | None = None
    approach: ApproachRules = ApproachRules()
    door: DoorRules = DoorRules()
    camera: WitnessRules | None = None
