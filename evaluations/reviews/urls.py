from django.urls import path

from evaluations.reviews import views
from evaluations.reviews.api import ReviewApi

api = [
    path("evaluations/<id>/runs/<run_id>/reviews", ReviewApi.as_view({"post": "create"}), name="run-reviews"),
    path("evaluations/<id>/agreement", ReviewApi.as_view({"get": "agreement"}), name="suite-agreement"),
]
console = [path("runs/<run_id>/results/<int:result_id>/checks/<int:check>", views.review, name="run-review")]
