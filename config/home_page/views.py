from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from tenants.actors import Actor
from tenants.console.access import console


@console
def home(request: HttpRequest, actor: Actor) -> HttpResponse:
    return render(request, "home/home.html")
