"""What a result says about the agent, as a generated column, so that a run is summed up without its checks.

A state is one of `PASSES`, `failed`, or `errored` when nothing is known. An operator's outcome for a
check stands above the judge's.
"""

from django.db.models import BooleanField, Case, Func, JSONField, Q, Value, When
from django.db.models.functions import Cast

PASSES = ("passed", "warnings", "unchecked")


def _any_check(condition: str) -> Q:
    checks, path = Cast("checks", JSONField()), Value(f"$[*] ? ({condition})")
    return Q(Func(checks, path, function="jsonb_path_exists", output_field=BooleanField()))


def _standing(test: str) -> str:
    return f"(@.review.outcome {test} || (!exists(@.review) && @.outcome {test}))"


_REQUIRED = "@.required == true"
_MISSED = _any_check(_standing('!= "passed"'))

STATE = Case(
    When(status="errored", then=Value("errored")),
    # The turn itself failed, whatever its checks were.
    When(Q(status="failed") & ~_any_check(f'{_REQUIRED} && @.outcome != "passed"'), then=Value("failed")),
    When(
        ~_MISSED,
        then=Case(When(_any_check("exists(@.kind)"), then=Value("passed")), default=Value("unchecked")),
    ),
    When(_any_check(f"{_REQUIRED} && " + _standing('== "failed"')), then=Value("failed")),
    When(_any_check(f"{_REQUIRED} && " + _standing('== "errored"')), then=Value("errored")),
    default=Value("warnings"),
)
