"""A simulated phone: what it advertises, and how it wraps its motion."""

from dataclasses import dataclass

from gaitgate.edges.motion import frames
from gaitgate.edges.motion.sensor_logger import encode_sensor_logger
from gaitgate.edges.mqtt import topics
from gaitgate.edges.mqtt.topics import Message
from gaitgate.recognition.samples import Samples

from .scenario import PhoneFormat

BEACON_UUID = "67616974-6761-7465-7369-6d756c617465"


def beacon_numbered(number: int) -> str:
    return f"ibeacon:{BEACON_UUID}:{number >> 16}:{number & 0xFFFF}"


@dataclass
class SimulatedPhone:
    name: str
    password: str
    key: bytes | None
    beacon: str
    sends: PhoneFormat = "binary"
    sent: int = 0

    def message(self, samples: Samples, challenge: bytes) -> Message:
        self.sent += 1
        match self.sends:
            case "binary":
                frame = frames.encode_binary(samples)
            case "json":
                frame = frames.encode_json(samples)
            case "sensor-logger-android":
                frame = encode_sensor_logger(samples, "android", self.sent)
            case "sensor-logger-ios":
                frame = encode_sensor_logger(samples, "ios", self.sent)
        if self.key:
            frame = frames.sign(frame, self.name, self.key, challenge, self.sent)
        return Message(topics.motion(self.name), frame)
