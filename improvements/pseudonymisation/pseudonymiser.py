from collections.abc import Callable, Iterable

from improvements.pseudonymisation.masking import Masking, Wording, words_in
from improvements.pseudonymisation.messages import Text, Walk, plain
from improvements.pseudonymisation.spans import Kind, placeholders
from improvements.pseudonymisation.terms import Terms, pieces
from runtime.llm.types import Message


def _terms(values: Iterable[str], kind: Kind | None) -> Terms:
    terms = Terms()
    for value in values:
        terms.add(plain(value), kind)
    return terms


class Pseudonymiser:
    """Replaces personal data by placeholders. It remembers nothing from one call to the next.

    `extra_terms` are always masked and `keep_terms` never. `vocabulary` is the agent's own text: its rare
    words are not taken for names, unless the conversation shows that they are.
    """

    def __init__(
        self, extra_terms: Iterable[str] = (), keep_terms: Iterable[str] = (), vocabulary: Iterable[str] = ()
    ) -> None:
        own = vocabulary if isinstance(vocabulary, str) else "\n".join(vocabulary)
        words = frozenset([*pieces(own), *words_in(own)])
        self._wording = Wording(_terms(extra_terms, Kind.TERM), _terms(keep_terms, None), words)

    def conversation(self, messages: list[Message], known: Iterable[str] = ()) -> list[Message]:
        """`known` are values that the caller knows to be personal, such as a subject's id."""
        masking, _ = self._read(lambda walk: walk.messages(messages), known)
        return Walk(masking.mask).messages(messages)

    def text(self, text: str, known: Iterable[str] = ()) -> str:
        masking, _ = self._read(lambda walk: walk.string(text), known)
        return Walk(masking.mask).string(text)

    def tool(self, name: str) -> str:
        """A name that only traffic gave, such as a span's or one that a model made up, can hold anything."""
        masking, _ = self._read(lambda walk: walk.tool(name), ())
        return Walk(masking.mask).tool(name)

    def personal(self, text: str) -> list[str]:
        """The kinds of personal data in `text`, and `placeholder` if it holds one. A mere guess is none."""
        masking, texts = self._read(lambda walk: walk.string(text), ())
        kinds = {
            span.kind.lower()
            for part in texts
            for span in masking.spans(part)
            if span.kind and not span.guess
        }
        return sorted(kinds | ({"placeholder"} if placeholders(text) else set()))

    def _read(self, tour: Callable[[Walk], object], known: Iterable[str]) -> tuple[Masking, list[Text]]:
        texts: list[Text] = []

        def note(text: Text) -> str:
            texts.append(text)
            return ""

        tour(Walk(note))
        return Masking(self._wording, texts, known), texts
