"""API clients for a key and for an operator."""

import itertools
import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection
from django.test import Client

from tenants.actors import key_actor
from tenants.operators.models import Operator
from tenants.operators.roles import Role, role_assign
from tenants.organisations.models import Organisation
from tenants.organisations.services import organisation_bootstrap
from tenants.policy import CAPABILITIES

_numbers = itertools.count(1)


class Api:
    """Each call asserts the status (any 2xx unless `expect` is given) and returns the JSON."""

    def __init__(self, tenant_id, *, key_id=None, secret=None, user=None, headers=None):
        self.tenant_id, self.key_id, self.secret, self.user = tenant_id, key_id, secret, user
        self.base = f"/api/v1/tenants/{tenant_id}" if user else "/api/v1"
        self.headers = {**({"Authorization": f"Bearer {secret}"} if secret else {}), **(headers or {})}
        self.client = Client()
        if user:
            self.client.force_login(user)

    def send(self, method, path, body=None, headers=None, content_type="application/json"):
        """The raw response."""
        data = body if isinstance(body, bytes | str) else "" if body is None else json.dumps(body)
        headers = {**self.headers, **(headers or {})}
        return self.client.generic(method, self.base + path, data, content_type, headers=headers)

    def call(self, method, path, body=None, *, expect=None, headers=None):
        response = self.send(method, path, body, headers)
        fits = response.status_code == expect if expect else 200 <= response.status_code < 300
        assert fits, f"{method} {path}: {response.status_code} {response.content[:2000]}"
        return json.loads(response.content) if response.content else None

    def get(self, path, **options):
        return self.call("GET", path, **options)

    def post(self, path, body=None, **options):
        return self.call("POST", path, body, **options)

    def put(self, path, body=None, **options):
        return self.call("PUT", path, body, **options)

    def patch(self, path, body=None, **options):
        return self.call("PATCH", path, body, **options)

    def delete(self, path, **options):
        return self.call("DELETE", path, **options)

    def list(self, path):
        """Every item, over all pages."""
        items, cursor = [], ""
        while cursor is not None:
            page = self.get(f"{path}{'&' if '?' in path else '?'}limit=200&cursor={cursor}")
            items, cursor = items + page["data"], page["next_cursor"]
        return items

    def invalid(self, method, path, body=None, **options):
        """The fields that a 422 names."""
        return [error["field"] for error in self.call(method, path, body, expect=422, **options)["errors"]]

    def with_key(self, capabilities=CAPABILITIES, **fields):
        key = self.post(
            "/keys", {"name": f"key-{next(_numbers)}", "capabilities": list(capabilities), **fields}
        )
        return Api(self.tenant_id, key_id=key["id"], secret=key["secret"])

    def for_subject(self, subject_id, **attributes):
        header = {"X-Core-Subject": json.dumps({"id": subject_id, "attributes": attributes})}
        return Api(self.tenant_id, key_id=self.key_id, secret=self.secret, headers=header)

    def as_operator(self, role=Role.ADMINISTRATOR):
        """The twin routes; `.client` is also signed in for console pages."""
        email = f"operator{next(_numbers)}@example.com"
        user = Operator.objects.create(**{Operator.USERNAME_FIELD: email, "email": email})
        role_assign(user, self.organisation, role)
        return Api(self.tenant_id, user=user)

    @property
    def organisation(self):
        return Organisation.objects.get(pk=self.tenant_id)

    @property
    def actor(self):
        return key_actor(id=self.key_id)


def new_organisation(name="Example shop"):
    key = organisation_bootstrap(name)
    return Api(key.organisation_id, key_id=key.id, secret=key.secret)


def at_once(count, function):
    """Call `function(n)` from that many threads; return the results."""

    def call(n):
        try:
            return function(n)
        finally:
            connection.close()

    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(call, range(count)))


@pytest.fixture
def api(database):
    """A key with every capability, in a new organisation."""
    return new_organisation()


@pytest.fixture
def outsider(database):
    return new_organisation("Another company")


@pytest.fixture
def admin(api):
    return api.as_operator()
