from django.urls import path

from config.home_page import views

console = [path("", views.home, name="home"), path("next-step", views.next_step, name="next-step")]
