"""Forms turn text into typed values and show refusals. The rules themselves live in schemas and services."""

from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import Any, Self

from django import forms
from django.forms.fields import InvalidJSONInput
from django.forms.renderers import TemplatesSetting
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.text import normalize_newlines
from django.utils.translation import gettext_lazy

from tenants.columns import mended
from tenants.console.formats import pretty_json
from tenants.errors import Invalid, Refusal
from tenants.json_limits import why_unreadable
from tenants.schemas import Json

NESTING = "__"
PRIVATE_ADDRESS = gettext_lazy(
    "An address on this machine or a private network works only "
    "if the server lists it in CORE_OUTBOUND_ALLOW."
)


class Renderer(TemplatesSetting):
    form_template_name = "components/form.html"
    field_template_name = "components/field.html"


class ServiceForm(forms.Form):
    """A field named `policy__agents` stands for `policy.agents` in the data and in errors."""

    result: Any = None

    @classmethod
    def of(cls, request: HttpRequest, initial: Json | None = None, **options: Any) -> Self:
        data, files = (request.POST, request.FILES) if request.method == "POST" else (None, None)
        return cls(data, files, initial=dict(_flattened(initial or {})), **options)

    def submit(self, service: Callable[[Json], Any]) -> bool:
        """Call the service with what was sent. A refusal lands in the form, so nothing typed is lost."""
        if not self.is_valid():
            return False
        try:
            self.result = service(self.document())
        except Invalid as refusal:
            for path, message in refusal.errors:
                self._refuse(path, message)
        except Refusal as refusal:
            self.add_error(None, refusal.detail)
        return not self.errors

    def document(self) -> Json:
        document: Json = {}
        for name, value in self.cleaned_data.items():
            *parents, leaf = name.split(NESTING)
            place = document
            for parent in parents:
                place = place.setdefault(parent, {})
            place[leaf] = value
        return document

    def page(self, request: HttpRequest, template: str, context: Json | None = None) -> HttpResponse:
        return render(
            request, template, {"form": self, **(context or {})}, status=422 if self.errors else 200
        )

    def _refuse(self, path: str, message: str) -> None:
        """Show the message at the nearest field, with the part of the path that lies inside it."""
        parts = path.split(".")
        size = next((n for n in range(len(parts), 0, -1) if NESTING.join(parts[:n]) in self.fields), 0)
        inside = ".".join(parts[size:])
        self.add_error(NESTING.join(parts[:size]) or None, f"{inside}: {message}" if inside else message)


class TextArea(forms.CharField):
    """Text as typed. Browsers send line breaks as CRLF, which would make every line look changed."""

    def __init__(self, *, mono: bool = False, tall: bool = False, **options: Any) -> None:
        options.setdefault("widget", _textarea(mono, tall))
        super().__init__(**{"strip": False, **options})

    def to_python(self, value: Any) -> Any:
        text = super().to_python(value)
        return text and normalize_newlines(text)


class Lines(forms.Field):
    """A list of texts, one to a line."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**{"widget": _textarea(), **options})

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value

    def to_python(self, value: Any) -> list[str]:
        return [line.strip() for line in (value or "").splitlines() if line.strip()]


class JsonText(forms.JSONField):
    """Any JSON value; left empty it is None. A refused text comes back exactly as it was typed."""

    def __init__(self, *, tall: bool = False, **options: Any) -> None:
        super().__init__(**{"widget": _textarea(True, tall), **options})

    def bound_data(self, data: Any, initial: Any) -> Any:
        return initial if self.disabled else InvalidJSONInput(data or "")

    def prepare_value(self, value: Any) -> Any:
        return value if value is None or isinstance(value, InvalidJSONInput) else pretty_json(value)

    def to_python(self, value: Any) -> Any:
        try:
            return mended(super().to_python(value and value.strip()))
        except forms.ValidationError as error:
            raise forms.ValidationError(f"{error.messages[0]} {error.__context__}") from error
        except (RecursionError, ValueError) as error:
            message = f"{self.error_messages['invalid']} {why_unreadable(error)}"
            raise forms.ValidationError(message) from error


class Amount(forms.DecimalField):
    """Euros, without the column's trailing zeros."""

    def prepare_value(self, value: Any) -> Any:
        return f"{value.normalize():f}" if isinstance(value, Decimal) else value


class Choices(forms.MultipleChoiceField):
    widget = forms.CheckboxSelectMultiple


def _textarea(mono: bool = False, tall: bool = False) -> forms.Textarea:
    classes = " ".join(name for name, wanted in (("mono", mono), ("tall", tall)) if wanted)
    return forms.Textarea({"rows": 10 if tall else 3, "class": classes, "spellcheck": str(not mono).lower()})


def _flattened(data: Json, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in data.items():
        yield f"{prefix}{name}", value
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}{NESTING}")
