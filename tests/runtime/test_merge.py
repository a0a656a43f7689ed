import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runtime.versions.merge import Merged, by_id, merge, same

seeded = settings(max_examples=150, derandomize=True, deadline=None)


def listed(ids, **titles):
    return {"items": [{"id": letter, "title": titles.get(letter, "")} for letter in ids]}


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "merged"),
    [
        ({"a": 1, "b": 1}, {"a": 2, "b": 1}, {"a": 1}, {"a": 2}),
        ({"a": 1, "b": 1}, {"a": True, "b": 1}, {"a": 1, "b": 2}, {"a": True, "b": 2}),
        (
            {"tools": ["a", "b"]},
            {"tools": ["b", "c"]},
            {"tools": ["a", "b", "d"]},
            {"tools": ["b", "d", "c"]},
        ),
        (listed("ab"), listed("abc"), listed("abd"), listed("abdc")),
        (listed("abc"), listed("cab"), listed("abcd", a="new"), listed("cabd", a="new")),
        (listed("abc"), listed("axbc"), listed("bc"), listed("xbc")),
        (listed(""), listed("a"), listed("b"), listed("ba")),
        ({"t": "one\ntwo"}, {"t": "One\ntwo"}, {"t": "one\nTwo"}, {"t": "One\nTwo"}),
        (
            {"t": "one\ntwo"},
            {"t": "one\ntwo\nthree"},
            {"t": "zero\none\ntwo"},
            {"t": "zero\none\ntwo\nthree"},
        ),
    ],
)
def test_changes_that_do_not_touch_are_both_kept(base, ours, theirs, merged):
    result = merge(base, ours, theirs)
    assert result.conflicts == []
    assert same(result.content, merged)


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "path"),
    [
        ({"a": {"b": 1}}, {"a": {"b": 2}}, {"a": {"b": 3}}, "a.b"),
        (listed("a"), listed("a", a="ours"), listed("a", a="theirs"), "items.a.title"),
        (listed("ab"), listed("b"), listed("ab", a="edited"), "items.a"),
        (listed("abc"), listed("bac"), listed("acb"), "items"),
        ({"t": "a\nb"}, {"t": "a\nb\nours"}, {"t": "a\nb\ntheirs"}, "t"),
        ({"checks": [1]}, {"checks": [1, 2]}, {"checks": [3, 1]}, "checks"),
        (
            {"p": {"id": "x", "version": 1}},
            {"p": {"id": "y", "version": 1}},
            {"p": {"id": "x", "version": 2}},
            "p",
        ),
    ],
)
def test_changes_that_touch_conflict_until_a_side_is_chosen(base, ours, theirs, path):
    assert merge(base, ours, theirs).conflicts == [path]
    assert merge(base, ours, theirs, "ours") == Merged(ours, [])
    assert merge(base, ours, theirs, "theirs") == Merged(theirs, [])


def test_choosing_a_side_keeps_the_other_sides_lines_that_did_not_conflict():
    merged = merge({"t": "a\n-\nb"}, {"t": "ours\n-\nb"}, {"t": "theirs\n-\nB"}, "ours")
    assert merged.content == {"t": "ours\n-\nB"}


texts = st.lists(st.sampled_from(["a", "b", "c", ""]), max_size=5).map("\n".join)
items = st.lists(
    st.fixed_dictionaries({"id": st.sampled_from("abcde"), "text": texts}), unique_by=lambda i: i["id"]
)
documents = st.fixed_dictionaries(
    {"items": items, "agents": st.lists(st.sampled_from("xyz"), unique=True)},
    optional={"text": texts, "value": st.sampled_from([None, 0, 1, True, [1], {"a": 1}])},
)


@seeded
@given(documents, documents)
def test_a_side_that_changed_nothing_or_the_same_gives_the_other(base, changed):
    for sides in ((base, changed), (changed, base), (changed, changed)):
        result = merge(base, *sides)
        assert same(result.content, changed)
        assert result.conflicts == []


@seeded
@given(documents, documents, documents)
def test_swapping_the_sides_finds_the_same_conflicts_and_items(base, ours, theirs):
    assert set(merge(base, ours, theirs).conflicts) == set(merge(base, theirs, ours).conflicts)
    one, other = merge(base, ours, theirs, "ours"), merge(base, theirs, ours, "theirs")
    assert by_id(one.content["items"]) == by_id(other.content["items"])


@seeded
@given(documents, documents, documents)
def test_without_a_conflict_no_addition_is_lost_and_no_removal_undone(base, ours, theirs):
    result = merge(base, ours, theirs)
    before, left, right, after = (
        [i["id"] for i in side["items"]] for side in (base, ours, theirs, result.content)
    )
    assert len(after) == len(set(after))
    if not result.conflicts:
        assert set(after) == {i for i in left + right if i not in before or (i in left and i in right)}


@seeded
@given(st.lists(st.sampled_from(["kept", "ours", "theirs"]), min_size=1, max_size=12))
def test_lines_rewritten_by_different_sides_all_arrive(owners):
    def text(*sides):
        return {
            "t": "\n".join(f"{n} {owner}" if owner in sides else str(n) for n, owner in enumerate(owners))
        }

    assert merge(text(), text("ours"), text("theirs")) == Merged(text("ours", "theirs"), [])
