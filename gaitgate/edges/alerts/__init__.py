"""Alerts for people: notification services and Home Assistant."""
