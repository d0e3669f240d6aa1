"""Shakedown: controlled benchmark experiments on HPC clusters."""

__version__ = "0.1.0"
