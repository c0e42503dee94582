"""The model's endpoint, from the variables that the openai package reads."""

import os

from openai import AsyncAzureOpenAI, AsyncOpenAI, OpenAIError

from crewmind_client import InvalidInput


def llm_from_environment() -> AsyncOpenAI:
    """It has no timeout of its own: the assistant bounds each wait, retries included."""
    url, key = os.environ.get("OPENAI_BASE_URL"), os.environ.get("OPENAI_API_KEY")
    azure = os.environ.get("AZURE_OPENAI_ENDPOINT", "")
    if azure.rstrip("/").endswith("/openai/v1"):  # Azure's v1 API is OpenAI's own.
        if not (azure_key := os.environ.get("AZURE_OPENAI_API_KEY")):
            raise InvalidInput("Azure also needs AZURE_OPENAI_API_KEY.")
        return AsyncOpenAI(base_url=azure, api_key=azure_key, timeout=None)
    if azure:
        try:
            return AsyncAzureOpenAI(timeout=None)
        except (OpenAIError, ValueError) as error:
            raise InvalidInput("Azure also needs AZURE_OPENAI_API_KEY and OPENAI_API_VERSION.") from error
    if not (url or key):
        raise InvalidInput("Set OPENAI_API_KEY, OPENAI_BASE_URL for a compatible endpoint, or AZURE_OPENAI_ENDPOINT.")
    return AsyncOpenAI(api_key=key or "none", timeout=None)  # A local endpoint often wants no key.
