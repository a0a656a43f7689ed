from django.apps import AppConfig

from tenants.discovery import subject_modules


class TenantsConfig(AppConfig):
    name = "tenants"

    def ready(self) -> None:
        subject_modules(self.name, "receivers")
