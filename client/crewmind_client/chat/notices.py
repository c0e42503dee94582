"""What a user is told of a failure: whether to send the message again, and nothing of the servers behind the chat."""

from openai import OpenAIError

from crewmind_client import CrewmindError, InvalidInput, LimitExceeded, Unavailable
from crewmind_client.chat.assistant import ReplyUnconfirmed
from crewmind_client.chat.streaming import ModelFailed, ModelUnfit

NO_MEMORY = "The memory is not answering."
WRONG_LOGIN = "The name or the password is wrong."


def notice_of(error: CrewmindError | ModelFailed | OpenAIError) -> str:
    match error:
        case ReplyUnconfirmed():
            return f"{NO_MEMORY} There is no need to send your message again: this reply is saved with your next."
        case Unavailable():
            return f"{NO_MEMORY} Send your message again in a moment. It will be saved only once."
        case InvalidInput(field="content" | "query") | LimitExceeded(field="content" | "query"):
            return f"Your message {error.detail.partition(' ')[2]} Change it, and send it again."
        case CrewmindError():
            return "The memory refused this. Sending it again will not help: tell whoever runs this chat."
        case ModelUnfit():
            return f"{error} The chat must be started with another model."
        case ModelFailed():
            return f"{error} Send your message again."
    # Its text may quote the prompt or a key, so it is neither shown nor logged.
    cause = f"{type(error).__name__} {getattr(error, 'status_code', '')}".strip()
    return f"The model's endpoint failed: {cause}. Send your message again."
