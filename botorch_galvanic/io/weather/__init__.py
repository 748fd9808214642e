"""Weather files: a service's codes, the times, and the series."""

from botorch_galvanic.io.weather.series import HUMIDITY_NAMES, read_weather

__all__ = ["HUMIDITY_NAMES", "read_weather"]
