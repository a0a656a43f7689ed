from importlib import import_module

from django.apps import AppConfig

from tenants.discovery import subject_modules


class EvaluationsConfig(AppConfig):
    name = "evaluations"

    def ready(self) -> None:
        subject_modules(self.name, "receivers")
        import_module("evaluations.erasure")
        import_module("evaluations.retention")
