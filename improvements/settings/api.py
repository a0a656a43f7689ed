from improvements.access import ImprovementsApi
from improvements.settings.schemas import AnalysisModelOut, Settings, SettingsOut
from improvements.settings.services import analysis_model, settings_shown, settings_update
from tenants.api.views import endpoint
from tenants.schemas import Json


class SettingsApi(ImprovementsApi):
    @endpoint(returns=SettingsOut)
    def retrieve(self) -> Json:
        """Read the organisation's settings for analyses."""
        return settings_shown(self.actor)

    @endpoint(body=Settings, returns=SettingsOut, also=("management",))
    def partial_update(self, body: Settings) -> Json:
        """Change the settings that you send, at any depth."""
        settings_update(self.actor, body)
        return settings_shown(self.actor)


class AnalysisModelApi(ImprovementsApi):
    @endpoint(returns=AnalysisModelOut)
    def retrieve(self) -> Json:
        """Read which model analyses use now."""
        model, source = analysis_model(self.actor.organisation)
        return {"model": model, "source": source}
