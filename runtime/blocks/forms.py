from typing import Any

from django import forms
from django.utils.translation import gettext as _

from runtime.credential_forms import CredentialForm
from runtime.versions.models import Versioned
from tenants.actors import Actor
from tenants.schemas import Json


class BlockForm(CredentialForm):
    """Edits an agent, a prompt or a skill. Its document holds the name and the content.

    `opened` carries what the form began with, so that only the person's own changes are written.
    """

    opened = forms.JSONField(widget=forms.HiddenInput, required=False)

    def __init__(
        self, *sent: Any, actor: Actor, row: Versioned | None, content: Json, **options: Any
    ) -> None:
        super().__init__(*sent, **options)
        self.actor, self.row, self.content = actor, row, content
        if row and "name" in self.fields:
            self.fields["name"].help_text = _("The name is not part of a version, so it changes at once.")
        self.adapt()

    def adapt(self) -> None:
        """Fit the fields to the actor and to the content that is being edited."""
