from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_safe


@csrf_exempt
@require_safe
def schema(request: HttpRequest) -> HttpResponse:
    from config.openapi.document import document

    return JsonResponse(document())


@require_safe
def reference_page(request: HttpRequest) -> HttpResponse:
    from config.openapi.reference import reference

    return render(request, "openapi/reference.html", reference())
