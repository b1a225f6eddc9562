"""Stride and cadence from video. The only package that imports OpenCV."""

import os

from gaitgate.errors import GaitgateError

# Their complaints quote a stream's address, which may hold a password.
os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")

try:
    import cv2
except ModuleNotFoundError:
    raise GaitgateError("a camera needs OpenCV: in the clone, pip install '.[camera]'") from None

__all__ = ["cv2"]

cv2.setNumThreads(1)  # the pictures are small, and each camera has a process of its own
