"""A real server, whose identity provider is scripted on loopback."""

import base64
import hashlib
import re
import time
from urllib.parse import parse_qsl, urlencode

import jwt
import pytest
import requests
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.support.instance import eventually, running
from tests.support.model_server import ScriptedServer, raw
from tests.support.pages import secret_in

PASSWORD = dict.fromkeys(["password", "again"], "correct horse battery")


class Provider:
    """Signs in whoever `person` holds, with PKCE and a signed id token."""

    def __init__(self, server):
        self.issuer, self.person = server.origin, {}
        self.key = rsa.generate_private_key(65537, 2048)
        public = jwt.algorithms.RSAAlgorithm.to_jwk(self.key.public_key(), as_dict=True) | {"kid": "1"}
        discovery = {
            "issuer": self.issuer,
            "authorization_endpoint": server.route("/authorize", self.authorize),
            "token_endpoint": server.route("/token", self.token),
            "userinfo_endpoint": server.route("/userinfo", lambda _: self.person),
            "jwks_uri": server.route("/keys", lambda _: {"keys": [public]}),
        }
        server.route("/.well-known/openid-configuration", lambda _: discovery)

    def authorize(self, request):
        self.asked = request.query
        answer = urlencode({"code": "c", "state": request.query["state"]})
        return raw(302, headers={"Location": f"{request.query['redirect_uri']}?{answer}"})

    def token(self, request):
        digest = hashlib.sha256(dict(parse_qsl(request.data.decode()))["code_verifier"].encode()).digest()
        assert base64.urlsafe_b64encode(digest).decode().rstrip("=") == self.asked["code_challenge"]
        claims = {
            "iss": self.issuer,
            "aud": "console",
            "exp": time.time() + 60,
            "iat": int(time.time()),
            **self.person,
        }
        return {"access_token": "a", "id_token": jwt.encode(claims, self.key, "RS256", {"kid": "1"})}


class Visitor(requests.Session):
    def __init__(self, origin):
        super().__init__()
        self.origin, self.trust_env = origin, False

    def submit(self, page, action=None, **fields):
        self.get(self.origin + page)
        return self.post(
            self.origin + (action or page), {"csrfmiddlewaretoken": self.cookies["csrftoken"], **fields}
        )


@pytest.fixture(scope="module")
def world():
    with ScriptedServer() as server:
        env = {
            "CORE_OIDC_ISSUER": server.origin,
            "CORE_OIDC_CLIENT_ID": "console",
            "CORE_OIDC_CLIENT_SECRET": "s",
        }
        with running(env=env) as instance:
            admin = Visitor(instance.url)
            path = eventually(lambda: re.search(r"/setup/\S+", instance.output))[0]
            home = admin.submit(
                path, organisation="Team", name="First", email="first@example.com", **PASSWORD
            )
            yield Provider(server), admin, home.url.removeprefix(instance.url), server


def through_provider(visitor, page="/accounts/login/", query=""):
    return visitor.submit(page, f"/accounts/oidc/sso/login/{query}")


def test_an_invited_person_joins_and_comes_back_through_the_provider(world):
    provider, admin, home, _ = world
    provider.person = {"sub": "1", "email": "new@example.com", "name": "New person"}
    link = secret_in(admin.submit(f"{home}members/invite", email="new@example.com", role=1))
    assert through_provider(Visitor(admin.origin), link).url.endswith(home)
    again = through_provider(Visitor(admin.origin))
    assert again.url.endswith(home) and "New person" in again.text


def test_an_address_alone_opens_no_account_until_its_owner_connects_it(world):
    provider, admin, home, _ = world
    provider.person = {"sub": "2", "email": "first@example.com", "email_verified": True}
    assert through_provider(Visitor(admin.origin)).status_code == 403
    admin.submit("/accounts/reauthenticate/", password=PASSWORD["password"])
    assert through_provider(admin, "/accounts/sso/", "?process=connect").url.endswith("/accounts/sso/")
    assert through_provider(Visitor(admin.origin)).url.endswith(home)


def test_the_cluster_delivers_a_webhook(world):
    _, admin, home, server = world
    made = admin.submit(
        f"{home}webhooks/new", url=server.route("/hook", lambda _: {}), events="evaluations.run.finished"
    )
    page = re.search(r"/o/\w+/webhooks/whk_\w+", made.text)[0]
    admin.submit(page, f"{page}/test")
    assert eventually(lambda: "Delivered" in admin.get(admin.origin + page).text)
