import pytest
from django.test import Client

from tenants.operators.roles import Role
from tests.support.pages import secret_in, send

PASSWORD = "correct horse battery"


@pytest.fixture
def invite(admin):
    """The path of a new invitation."""

    def invite_(email, role=1, by=admin):
        return secret_in(send(by, "members/invite", 201, email=email, role=role))

    return invite_


@pytest.fixture
def choose():
    """Post a form that asks for a new password."""

    def choose_(path, password=PASSWORD, client=None, **fields):
        return (client or Client()).post(path, {"password": password, "again": password, **fields})

    return choose_


@pytest.fixture
def sign_in(database):
    def sign_in_(email, password=PASSWORD):
        return Client().post("/accounts/login/", {"login": email, "password": password})

    return sign_in_


@pytest.fixture
def member(api):
    """A viewer with a password."""
    viewer = api.as_operator(Role.VIEWER)
    viewer.user.set_password(PASSWORD)
    viewer.user.save()
    viewer.client.force_login(viewer.user)
    return viewer
