"""OpenAI, Azure OpenAI and compatible endpoints. Nothing here is imported unless one is configured."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

import numpy as np
import openai
from pydantic import BaseModel, ValidationError

from crewmind.core.errors import Unavailable, UnusableAnswer
from crewmind.core.settings import WITH_PREFIXES, Settings
from crewmind.nlp.models.embedder import UNRELATED, Embedder, Vectors, known_prefixes, normalised
from crewmind_client.credentials import mask, mask_all

Answer = TypeVar("Answer", bound=BaseModel)

REASON_CHARACTERS = 300


def _options(settings: Settings) -> dict[str, Any]:
    # The key is always given, so that the package never sends its own OPENAI_API_KEY to someone else's endpoint.
    key = settings.provider_key.get_secret_value() if settings.provider_key else "none"
    options = {"api_key": key, "timeout": settings.provider_timeout_seconds, "max_retries": 1}
    url = settings.provider_url and str(settings.provider_url)
    if settings.uses_dated_azure:
        return options | {"azure_endpoint": url, "api_version": settings.provider_api_version}
    return options | {"base_url": url or "https://api.openai.com/v1"}  # Or it would follow OPENAI_BASE_URL.


@contextmanager
def _translated() -> Iterator[None]:
    """Messages leave the provider's own words out, since those may quote the prompt."""
    try:
        yield
    except openai.OpenAIError as error:
        if _concerns_one_request(error):
            raise UnusableAnswer(f"The model provider refused this request ({type(error).__name__}).") from error
        raise Unavailable(f"The model provider cannot serve now ({type(error).__name__}).") from error
    except (ValidationError, json.JSONDecodeError, TypeError, AttributeError, IndexError) as error:
        raise UnusableAnswer("The model provider's answer was not the JSON that was asked for.") from error


def _concerns_one_request(error: openai.OpenAIError) -> bool:
    if isinstance(error, openai.APIStatusError):
        # To a request that alone exceeds the plan's limit, Groq answers 413, and OpenAI 429 with these words.
        return error.status_code in (400, 413, 422) or "Request too large" in error.message
    return isinstance(error, openai.LengthFinishReasonError | openai.ContentFilterFinishReasonError)


class LanguageModel:
    def __init__(self, settings: Settings, name: str) -> None:
        self.name = name
        client = openai.AsyncAzureOpenAI if settings.uses_dated_azure else openai.AsyncOpenAI
        self._client = client(**_options(settings))

    async def ask(self, instructions: str, data: object, shape: type[Answer]) -> Answer:
        """`data` travels as JSON in a message of its own, so no text in it can pass for an instruction's frame."""
        with _translated():
            try:
                answer = await self._complete(instructions, data, shape)
            except openai.APIStatusError as error:
                if _concerns_one_request(error):
                    await self._require_sound_set_up(instructions, shape)
                raise
        if answer is None:
            raise UnusableAnswer("The model refused to answer.")
        return answer

    async def _require_sound_set_up(self, instructions: str, shape: type[Answer]) -> None:
        """A request that is refused even with no data is no fault of the data, and its refusal can quote none."""
        try:
            with suppress(ValidationError, openai.LengthFinishReasonError, openai.ContentFilterFinishReasonError):
                await self._complete(instructions, {}, shape)
        except openai.APIStatusError as error:
            if not _concerns_one_request(error):
                raise
            reason = error.body.get("message", error.message) if isinstance(error.body, dict) else error.message
            raise Unavailable(
                f"The model provider refuses every request to {self.name}, so check its settings. "
                f"It says: {mask(str(reason))[:REASON_CHARACTERS]}"
            ) from error

    async def _complete(self, instructions: str, data: object, shape: type[Answer]) -> Answer | None:
        completion = await self._client.chat.completions.parse(
            model=self.name,
            messages=[
                {"role": "system", "content": instructions},
                {"role": "user", "content": json.dumps(mask_all(data), ensure_ascii=False)},
            ],
            response_format=shape,
        )
        return completion.choices[0].message.parsed

    async def close(self) -> None:
        await self._client.close()


class ProviderEmbedder(Embedder):
    def __init__(self, settings: Settings, model: str) -> None:
        self._prefixes = known_prefixes(model)
        self.name = settings.embedding_model + (WITH_PREFIXES if self._prefixes else "")
        self.step = settings.provider_batch_size
        self._model = model
        self._client = (openai.AzureOpenAI if settings.uses_dated_azure else openai.OpenAI)(**_options(settings))

    def match_stored(self, name: str) -> None:
        """A database that was embedded without prefixes stays so until `crewmind reembed`: the two must not mix."""
        if name + WITH_PREFIXES == self.name:
            self.name, self._prefixes = name, None
            self._probe = self.encode(UNRELATED, query=False)

    def encode(self, texts: Sequence[str], query: bool) -> Vectors:
        for_query, for_passage = self._prefixes or ("", "")
        prefix = for_query if query else for_passage
        # One input may have 8,192 tokens, and a character can take four.
        inputs = [prefix + mask(text)[:2000] for text in texts]
        with _translated():
            response = self._client.embeddings.create(model=self._model, input=inputs)
            # Gemini omits an index of 0. With none at all, the order stays as it came.
            vectors = [item.embedding for item in sorted(response.data, key=lambda item: item.index or 0)]
        if len(vectors) != len(texts):
            raise UnusableAnswer("The model provider did not return one embedding for each text.")
        return normalised(np.array(vectors, dtype=np.float32))

    def close(self) -> None:
        self._client.close()
