"""Hearing phones: their beacons, our own Bluetooth adapter, and receivers that report by MQTT."""
