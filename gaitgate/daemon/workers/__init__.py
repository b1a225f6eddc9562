"""Scoring in other processes, which talk to the one decider through the broker."""
