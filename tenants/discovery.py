import pkgutil
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType


def subject_modules(package: str, name: str) -> list[ModuleType]:
    """Import `<package>.<subject>.<name>` for every subject that has one."""
    subjects = pkgutil.iter_modules(import_module(package).__path__)
    paths = [f"{package}.{subject.name}.{name}" for subject in subjects if subject.ispkg]
    return [import_module(path) for path in paths if find_spec(path)]
