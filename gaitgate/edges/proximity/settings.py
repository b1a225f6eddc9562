"""The kinds of receiver. docs/receivers.md explains how to set each one up."""

from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from gaitgate.core.settings import Settings

# One level of a topic, which also goes into a line of the broker's ACL file.
TopicLevel = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$")]


class BluetoothReceiver(Settings):
    type: Literal["bluetooth"] = "bluetooth"
    adapter: Annotated[str, StringConstraints(pattern=r"^hci[0-9]{1,3}$")] = "hci0"


class MqttReceiver(Settings):
    type: Literal["mqtt"] = "mqtt"


class EspresenseReceiver(Settings):
    type: Literal["espresense"] = "espresense"
    room: TopicLevel


class OpenMqttGatewayReceiver(Settings):
    type: Literal["openmqttgateway"] = "openmqttgateway"
    gateway: TopicLevel


ReceiverSettings = Annotated[
    BluetoothReceiver | MqttReceiver | EspresenseReceiver | OpenMqttGatewayReceiver,
    Field(discriminator="type"),
]
