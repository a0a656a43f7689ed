from django import forms
from django.conf import settings
from django.core.files.uploadedfile import UploadedFile
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _

from runtime.traffic.intake import need_sender
from runtime.traffic.models import Upload
from runtime.traffic.uploads import upload_create
from tenants.actors import Actor
from tenants.console.access import console
from tenants.console.forms import ServiceForm
from tenants.console.links import is_htmx, org_redirect
from tenants.console.paging import paged

MAX_UPLOAD_BYTES = 2 * 2**30


class UploadForm(ServiceForm):
    file = forms.FileField(label=_("File"), help_text=_("JSON Lines, one conversation a line, up to 2 GiB."))

    def clean_file(self) -> UploadedFile:
        if self.cleaned_data["file"].size > MAX_UPLOAD_BYTES:
            raise forms.ValidationError(_("The file is larger than 2 GiB. Split it, or send it to the API."))
        return self.cleaned_data["file"]


@console
def imports(request: HttpRequest, actor: Actor) -> HttpResponse:
    need_sender(actor)
    form = UploadForm.of(request)
    if form.submit(lambda data: upload_create(actor, data["file"].name, data["file"].chunks())):
        return org_redirect(actor, "import", form.result.id)
    uploads = paged(request, Upload.visible_to(actor).defer("errors"))
    return form.page(
        request, "traffic/imports.html", {"page": uploads, "api_url": f"{settings.PUBLIC_URL}/api/v1"}
    )


@console
def upload(request: HttpRequest, actor: Actor, id: str) -> HttpResponse:
    need_sender(actor)
    template = "traffic/upload.html" + ("#progress" if is_htmx(request) else "")
    return render(request, template, {"upload": Upload.find(actor, id)})
