from django.urls import path

from improvements.scenarios import views

console = [path("conversations/<id>/scenario", views.conversation_scenario, name="conversation-scenario")]
