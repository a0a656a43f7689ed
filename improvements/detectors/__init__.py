"""Every detector. A new one is one module here with one `Detector` class, named after its module."""

import pkgutil
from importlib import import_module

from improvements.detectors.base import Detector

for _module in pkgutil.iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")

DETECTORS: dict[str, type[Detector]] = {
    detector.name(): detector for detector in sorted(Detector.__subclasses__(), key=lambda each: each.name())
}
