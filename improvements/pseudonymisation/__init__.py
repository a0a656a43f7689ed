"""The gate between stored text and the analysis model."""

from improvements.pseudonymisation.copies import too_close
from improvements.pseudonymisation.pseudonymiser import Pseudonymiser
from improvements.pseudonymisation.spans import placeholders

__all__ = ["Pseudonymiser", "placeholders", "too_close"]
