from django.apps import AppConfig

from tenants.discovery import subject_modules


class RuntimeConfig(AppConfig):
    name = "runtime"

    def ready(self) -> None:
        subject_modules(self.name, "receivers")
