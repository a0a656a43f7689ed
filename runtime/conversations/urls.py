from django.urls import path

from runtime.conversations import views

console = [
    path("conversations", views.conversations, name="conversations"),
    path("conversations/<id>", views.conversation, name="conversation"),
    path("conversations/<id>/spans", views.spans, name="turn-spans"),
    path("conversations/<id>/feedback", views.feedback, name="turn-feedback"),
]
