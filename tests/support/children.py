from tests.support.clients import Api


def child_of(parent, **limits):
    """A key with every capability of a new child."""
    child = parent.post("/organisations", {"name": "Child", **limits}, expect=201)
    key = parent.post(
        f"/organisations/{child['id']}/keys", {"name": "k", "capabilities": child["capabilities"]}
    )
    return Api(child["id"], key_id=key["id"], secret=key["secret"])
