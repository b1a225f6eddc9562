"""Plays phones, beacons and locks, in place of hardware. Installed as gaitgate.simulator."""
