from urllib.parse import urlsplit

from tenants.errors import Invalid


def need_same_origin(field: str, old_url: str | None, new_url: str | None) -> None:
    """Stored credentials never follow a URL to another host: whoever moves it must know them."""
    if urlsplit(old_url or "")[:2] != urlsplit(new_url or "")[:2]:
        raise Invalid(field, "The address has changed, so send this again, or null to remove it.")
