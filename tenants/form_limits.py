"""Limits on forms and queries. Django enforces them before any view runs, and by itself names none."""

from typing import Any

from django.conf import settings
from django.core.exceptions import RequestDataTooBig, TooManyFieldsSent, TooManyFilesSent
from django.core.files.uploadhandler import TemporaryFileUploadHandler
from django.utils.translation import gettext as _

from tenants.errors import TooLarge

MAX_UPLOAD_BYTES = 2 * 2**30


class UploadTooBig(RequestDataTooBig):
    pass


class BoundedUpload(TemporaryFileUploadHandler):
    """The CSRF check reads a form, files and all, onto the disk before a view has asked who sent it."""

    def handle_raw_input(self, input_data: Any, meta: Any, content_length: int, *rest: Any) -> None:
        if content_length > settings.DATA_UPLOAD_MAX_MEMORY_SIZE:
            if not (self.request and self.request.user.is_authenticated):
                raise RequestDataTooBig
            if content_length > MAX_UPLOAD_BYTES:
                raise UploadTooBig


def limit_passed(error: Exception) -> TooLarge | None:
    match error:
        case UploadTooBig():
            message, most = _("An upload may hold %(most)s GiB."), MAX_UPLOAD_BYTES // 2**30
        case RequestDataTooBig():
            message, most = (
                _("A request may hold %(most)s MiB."),
                settings.DATA_UPLOAD_MAX_MEMORY_SIZE // 2**20,
            )
        case TooManyFieldsSent():
            message, most = _("A request may hold %(most)s fields."), settings.DATA_UPLOAD_MAX_NUMBER_FIELDS
        case TooManyFilesSent():
            message, most = _("An upload may hold %(most)s files."), settings.DATA_UPLOAD_MAX_NUMBER_FILES
        case _:
            return None
    return TooLarge(message % {"most": f"{most:,}"})
