from tenants.columns import Text
from tenants.owned import Owned


class Credential(Owned):
    """An endpoint's key and headers. Versions and runs hold only its id, and it never changes."""

    prefix = "crd"

    sealed = Text()
