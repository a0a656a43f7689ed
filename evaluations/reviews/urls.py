from django.urls import path

from evaluations.reviews.api import ReviewApi

api = [
    path("evaluations/<id>/runs/<run_id>/reviews", ReviewApi.as_view({"post": "create"}), name="run-reviews"),
    path("evaluations/<id>/agreement", ReviewApi.as_view({"get": "agreement"}), name="suite-agreement"),
]
