"""BoTorch test functions."""

from botorch_galvanic.test_functions.galvanic import GalvanicCouple

__all__ = ["GalvanicCouple"]
