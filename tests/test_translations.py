"""The Dutch catalogue is whole and compiled, and only the console speaks it."""

import gettext
import io
import re
import shutil
import subprocess
from collections import Counter

from django.conf import settings
from django.core.management import call_command
from django.utils import translation

from tests.support.pages import send, show

CATALOGUE = settings.BASE_DIR / "locale/nl/LC_MESSAGES/django.po"
SOURCES = ("config", "tenants", "runtime", "evaluations", "improvements", "templates")
PLACEHOLDERS_AND_MARKUP = re.compile(r"%\(\w+\)|%[sd%]|</?\w[^>]*>|\{\{\w+\}\}")
DUTCH = "nl-NL,nl;q=0.9,en;q=0.8"


def run(*command):
    done = subprocess.run(command, capture_output=True)
    assert done.returncode == 0, f"Run `make translations`, and translate:\n{done.stderr.decode()}"
    return done.stdout


def messages(compiled):
    """A plural's key is its singular with the number of the form."""
    return {key: text for key, text in gettext.GNUTranslations(io.BytesIO(compiled))._catalog.items() if key}


def translated():
    return messages(run("msgfmt", "--check-format", "--output-file=-", CATALOGUE))


def test_every_marked_message_has_a_translation_that_is_not_fuzzy(tmp_path, monkeypatch, settings):
    # In a copy, since makemessages writes a file beside each template.
    for name in SOURCES:
        shutil.copytree(settings.BASE_DIR / name, tmp_path / name, ignore=shutil.ignore_patterns("*.pyc"))
    settings.LOCALE_PATHS = [tmp_path / "locale"]
    monkeypatch.chdir(tmp_path)
    call_command("makemessages", locale=["nl"], keep_pot=True, verbosity=0)
    marked = tmp_path / "locale/django.pot"
    assert marked.read_text().count("\nmsgid ") > 1000
    run("msgcmp", CATALOGUE, marked)


def test_a_translation_keeps_the_placeholders_and_the_markup():
    def parts(text):
        return Counter(PLACEHOLDERS_AND_MARKUP.findall(text))

    for key, text in translated().items():
        english, form = key if isinstance(key, tuple) else (key, 0)
        assert text
        # A plural may show a count that its singular spells out; msgfmt holds it to the English plural.
        assert parts(text) >= parts(english) if form else parts(text) == parts(english), text


def test_the_compiled_catalogue_is_the_written_one():
    assert messages(CATALOGUE.with_suffix(".mo").read_bytes()) == translated()


def test_a_dutch_browser_gets_dutch_pages_and_the_same_api(admin, request):
    request.addfinalizer(translation.deactivate)
    assert "No suites yet" in show(admin, "suites")
    admin.client.defaults["HTTP_ACCEPT_LANGUAGE"] = DUTCH
    page = show(admin, "suites")
    assert '<html lang="nl"' in page and "Nog geen suites" in page
    assert "Op dit adres staat geen pagina." in show(admin, "nowhere", 404)
    refusal = admin.post("/improvements/analyses", expect=409)
    assert refusal["detail"].startswith("Improvement analyses are off for this organisation")

    key = {"name": "n" * 201, "capabilities": ["threads"]}
    assert "De tekst mag hoogstens 200 tekens hebben" in send(admin, "keys/new", 422, **key).text
    assert admin.post("/keys", key, expect=422)["detail"] == "name: String should have at most 200 characters"
