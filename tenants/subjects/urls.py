from django.urls import path

from tenants.api.views import routes
from tenants.subjects import views
from tenants.subjects.api import ChildSubjectApi, SubjectApi

# Reversed, or the id of `subjects/<id>` would swallow `/tokens`.
api = routes("subjects", SubjectApi)[::-1]
api += routes("organisations/<child_id>/subjects", ChildSubjectApi, "child-subjects")
console = [path("people/erase", views.erase, name="subject-erase")]
