from urllib.parse import urlsplit

from django.utils.translation import gettext as _

from tenants.errors import Invalid


def origin_of(url: str | None) -> str:
    return "://".join(urlsplit(url or "")[:2]).lower()


def need_same_origin(field: str, old_url: str | None, new_url: str | None) -> None:
    """Stored credentials never follow a URL to another host: whoever moves it must know them."""
    if origin_of(old_url) != origin_of(new_url):
        raise Invalid(field, _("The address has changed, so give this again, or remove it."))
