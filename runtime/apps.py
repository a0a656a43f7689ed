from importlib import import_module

from django.apps import AppConfig

from tenants.discovery import subject_modules


class RuntimeConfig(AppConfig):
    name = "runtime"

    def ready(self) -> None:
        subject_modules(self.name, "receivers")
        import_module("runtime.erasure")
        import_module("runtime.retention")
