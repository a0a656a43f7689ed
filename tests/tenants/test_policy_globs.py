"""A policy is applied in Python to one name and in SQL to a list, and the two must agree."""

from hypothesis import given
from hypothesis import strategies as st

from tenants.organisations.models import Organisation
from tenants.policy import matches, matching

texts = st.text("ab*?%_\\[].é", min_size=1, max_size=3)


@given(name=texts, globs=st.lists(texts, max_size=6))
def test_the_database_allows_the_same_names(api, name, globs):
    Organisation.objects.update(name=name)
    for tried in (globs, [name], [name.replace("a", "_")], ["?" * len(name)]):
        assert Organisation.objects.filter(matching(tried, "name")).exists() == matches(tried, name)


def test_the_longest_policy_still_lists(api, build):
    build.agent(name="shop")
    globs = [f"{number}{'a' * 190}" for number in range(999)]
    assert len(api.with_key(policy={"agents": [*globs, "sh*"]}).list("/agents")) == 1
