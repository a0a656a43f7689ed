from django.apps import AppConfig

from tenants.discovery import subject_modules


class ImprovementsConfig(AppConfig):
    name = "improvements"

    def ready(self) -> None:
        subject_modules(self.name, "receivers")
