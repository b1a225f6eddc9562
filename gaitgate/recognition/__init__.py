"""Samples in; windows, templates and evidence out. Knows nothing of gates."""
