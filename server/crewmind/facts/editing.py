"""Takes facts out of a text, or puts other words in their place, and keeps the rest of it and its other facts."""

from collections.abc import Sequence

from crewmind.nlp.facts import span_of
from crewmind_graph.facts import Fact


def edited(
    text: str, facts: Sequence[Fact], changed: Sequence[Fact], words: str = "", corrector: str | None = None
) -> tuple[str, tuple[Fact, ...]]:
    """The text and its facts afterwards. The text is empty if nothing but punctuation would be left."""
    spans = sorted({span_of(fact): fact for fact in changed}.items(), reverse=True, key=lambda each: each[0])
    kept = [fact for fact in facts if not any(span.overlaps(span_of(fact)) for span, _ in spans)]
    limit = len(text)
    for (start, end), fact in spans:
        before, after = text[:start], text[min(end, limit) :]
        if not words:
            after = after.lstrip(" ,;") if before.strip() else after.lstrip(" ,;.\n")
        shift = len(before + words + after) - len(text)
        kept = [_moved(each, shift) if each.start >= start else each for each in kept]
        if words:
            kept.append(Fact(start=start, end=start + len(words), category=fact.category, corrected_by=corrector))
        text, limit = before + words + after, start
    if not any(map(str.isalnum, text)):
        return "", ()
    return text if words else text.rstrip(), tuple(sorted(kept, key=span_of))


def _moved(fact: Fact, shift: int) -> Fact:
    return fact.model_copy(update={"start": fact.start + shift, "end": fact.end + shift})
