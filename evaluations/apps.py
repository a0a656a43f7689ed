from django.apps import AppConfig

from tenants.discovery import subject_modules


class EvaluationsConfig(AppConfig):
    name = "evaluations"

    def ready(self) -> None:
        subject_modules(self.name, "receivers")
