from django import forms
from django.conf import settings
from django.core.files.uploadedfile import UploadedFile
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _

from runtime.traffic.intake import need_sender
from runtime.traffic.models import Upload
from runtime.traffic.streams import chunks_read
from runtime.traffic.uploads import upload_create
from tenants.actors import Actor
from tenants.console.access import console
from tenants.console.forms import ServiceForm
from tenants.console.links import is_htmx, org_redirect
from tenants.console.paging import paged


class UploadForm(ServiceForm):
    file = forms.FileField(
        label=_("File"), help_text=_("JSON Lines, one conversation a line, up to 2 GiB. It may be a .gz.")
    )


def _store(actor: Actor, file: UploadedFile) -> Upload:
    name = file.name or ""
    return upload_create(actor, name, chunks_read(file.read, zipped=name.lower().endswith(".gz")))


@console
def imports(request: HttpRequest, actor: Actor) -> HttpResponse:
    need_sender(actor)
    form = UploadForm.of(request)
    if form.submit(lambda data: _store(actor, data["file"])):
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
