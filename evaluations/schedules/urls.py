from django.urls import path

from evaluations.schedules import views
from evaluations.schedules.api import ScheduleApi
from tenants.api.views import routes

api = routes("schedules", ScheduleApi)
console = [
    path("schedules", views.schedules, name="schedules"),
    path("schedules/new", views.schedule_new, name="schedule-new"),
    path("schedules/<id>", views.schedule, name="schedule"),
    path("schedules/<id>/delete", views.schedule_delete, name="schedule-delete"),
    path("suites/<id>/schedules", views.suite_schedules, name="suite-schedules"),
]
