"""The entrance to the console's pages about improvements."""

from functools import wraps
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import render

from improvements.access import need_improvements
from improvements.detectors import DETECTORS
from tenants.actors import Actor
from tenants.console.access import View, console


def improvements_page(view: View) -> View:
    """`console`, for a page that says how to turn improvements on while the deployment has them off."""

    @wraps(view)
    def guarded(request: HttpRequest, actor: Actor, **rest: Any) -> HttpResponseBase:
        if not settings.IMPROVEMENTS_ENABLED and request.method == "GET":
            return render(request, "improvements/off.html")
        need_improvements(actor)
        return view(request, actor, **rest)

    return console(guarded)


def check_label(name: str) -> str:
    return str(DETECTORS[name].label) if name in DETECTORS else name
