"""Fits and calibrates models. The only part that needs PyTorch; the daemon never imports it."""
