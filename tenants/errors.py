"""The refusals that services raise. Each entrance only decides how to show them."""


class Refusal(Exception):
    status = 500
    code = "refused"
    title = "Refused"

    def __init__(self, detail: str) -> None:
        super().__init__(detail)
        self.detail = str(detail)


class Malformed(Refusal):
    status, code, title = 400, "malformed", "Malformed request"


class Unauthenticated(Refusal):
    status, code, title = 401, "unauthenticated", "Unauthenticated"


class Forbidden(Refusal):
    status, code, title = 403, "policy_denied", "Denied by policy"


class CapabilityMissing(Forbidden):
    code, title = "capability_missing", "Capability missing"


class NotFound(Refusal):
    status, code, title = 404, "not_found", "Not found"


class Conflict(Refusal):
    status, code, title = 409, "conflict", "Conflict"


class NotApplicable(Conflict):
    code, title = "not_applicable", "Not applicable"


class TooLarge(Refusal):
    status, code, title = 413, "too_large", "Too large"


class Invalid(Refusal):
    """One or more wrong fields, each named by its dotted path."""

    status, code, title = 422, "unprocessable_content", "Unprocessable content"

    def __init__(self, field: str, message: str, *more: tuple[str, str]) -> None:
        self.errors = [(field, str(message)), *more]
        super().__init__("; ".join(f"{name}: {text}" if name else text for name, text in self.errors[:5]))

    def under(self, prefix: str) -> "Invalid":
        """The same errors, for input that sits at `prefix` in a larger body."""
        first, *more = [((prefix + field).removesuffix("."), message) for field, message in self.errors]
        return Invalid(*first, *more)


class LimitReached(Refusal):
    status, code, title = 429, "limit_reached", "Limit reached"


class UpstreamFailed(Refusal):
    status, code, title = 502, "upstream_failed", "Upstream failed"
