from django.urls import path

from evaluations.editor import views

console = [
    path("suites/<id>/edit", views.editor, name="suite-edit"),
    path("suites/<id>/edit/keep", views.editor_keep, name="suite-edit-keep"),
    path("suites/<id>/edit/tries/<run_id>", views.editor_try, name="suite-edit-try"),
]
