"""Runs ONNX models and single operators on any OpenCL device."""

from ._measure import bench, explain
from ._native import UnsupportedError, devices
from ._native import version as __version__
from ._operator import run
from ._session import InferenceSession, NodeArg

__all__ = ["InferenceSession", "NodeArg", "UnsupportedError", "__version__", "bench", "devices", "explain", "run"]
