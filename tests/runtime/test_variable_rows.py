from hypothesis import given
from hypothesis import strategies as st

from runtime.prompts.rows import VariableRows, rows_of, schema_of, variables_field

VALUES = {"string": st.text("a1, \n", max_size=4), "integer": st.integers(), "boolean": st.booleans()}
RULES = st.one_of(
    st.fixed_dictionaries(
        {"type": st.just(kind)}, optional={"default": values, "enum": st.lists(values, max_size=3)}
    )
    for kind, values in VALUES.items()
)


@given(st.dictionaries(st.sampled_from("abc"), RULES, min_size=1))
def test_rows_are_offered_only_for_a_schema_that_comes_back_from_a_browser_unchanged(properties):
    schema = {"type": "object", "properties": properties}
    if isinstance(variables_field(schema), VariableRows):
        # A one-line input drops line breaks.
        sent = [{column: text.replace("\n", "") for column, text in row.items()} for row in rows_of(schema)]
        assert schema_of(sent) == schema
