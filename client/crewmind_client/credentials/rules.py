"""The credential formats that are masked: those of detect-secrets, as Checkov maintains it, and some that it lacks.

Its rules that go by entropy are left out, since ids and hashes would match them. `assignments` goes by names.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from detect_secrets.plugins.aws import AWSKeyDetector
from detect_secrets.plugins.discord import DiscordBotTokenDetector
from detect_secrets.plugins.github_token import GitHubTokenDetector
from detect_secrets.plugins.jwt import JwtTokenDetector
from detect_secrets.plugins.mailchimp import MailchimpDetector
from detect_secrets.plugins.npm import NpmDetector
from detect_secrets.plugins.sendgrid import SendGridDetector
from detect_secrets.plugins.slack import SlackDetector
from detect_secrets.plugins.square_oauth import SquareOAuthDetector
from detect_secrets.plugins.stripe import StripeDetector


class Rule(NamedTuple):
    kind: str
    pattern: str
    """In RE2's syntax. The credential is its first group, or the whole match where that took no part."""
    confirms: Callable[[str], object] = bool


_WORD_EDGE = r"\b"
_START = r"(?:\b|\\[nrt]|%[0-9A-F]{2})"  # In JSON and URLs, what separates words can end in a letter.
_BREAK = r"""(?:[\s"',>#]|\\+[nr])*"""  # Between the lines of a key that is quoted in code, JSON or mail.
_PRIVATE_KEY = (
    rf"(-----BEGIN [A-Z0-9 ]{{0,20}}PRIVATE KEY(?: BLOCK)?-----(?:{_BREAK}[A-Za-z-]+: [^\n\\]{{0,80}}){{0,4}}"
    rf"(?:{_BREAK}[A-Za-z0-9+/=]{{16,}})+"
    rf"(?:(?:{_BREAK}[A-Za-z0-9+/=]+){{0,2}}{_BREAK}-----END [A-Z0-9 ]{{0,30}}-----)?)"
)
_PLACEHOLDER = re.compile(
    r"\$[A-Z_]+|%s|%\(\w+\)s|[*x.]+|(?:(?:your|my|db|the|user|secure|some)[_-]?)*(?:password|passwd|pass|pwd|pw|secret|token)",
    re.IGNORECASE,
)


def _source(rule: re.Pattern[str]) -> str:
    return f"(?i:{rule.pattern})" if rule.flags & re.IGNORECASE else f"(?:{rule.pattern})"


def _token(rule: re.Pattern[str]) -> str:
    """To the end of the word: a scanner needs only a token's start, and many are longer than their rule."""
    return rf"({_source(rule)}[\w-]*)"


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))


_AWS_ID, _AWS_SECRET = AWSKeyDetector.denylist
RULES = (
    Rule("aws-key", _START + f"({_AWS_ID.pattern.removeprefix(_WORD_EDGE)})"),
    # A commit's hash has the same length.
    Rule("aws-key", _source(_AWS_SECRET), lambda found: found.strip("0123456789abcdef")),
    *(Rule("discord-token", _START + _token(each), _has_digit) for each in DiscordBotTokenDetector.denylist),
    *(Rule("github-token", _token(each)) for each in GitHubTokenDetector.denylist),
    *(Rule("jwt", _START + _token(each)) for each in JwtTokenDetector.denylist),
    *(Rule("mailchimp-key", _START + _token(each)) for each in MailchimpDetector.denylist),
    *(Rule("npm-token", _source(each), _has_digit) for each in NpmDetector.denylist),
    *(Rule("sendgrid-key", _token(each)) for each in SendGridDetector.denylist),
    *(Rule("slack-token", _token(each)) for each in SlackDetector.denylist),
    *(Rule("square-key", _token(each)) for each in SquareOAuthDetector.denylist),
    *(Rule("stripe-key", _token(each)) for each in StripeDetector.denylist),
    Rule("crewmind-key", r"(cm_[0-9a-f]{64})"),
    Rule("anthropic-key", _START + r"(sk-ant-[\w-]{20,})"),
    Rule("openrouter-key", _START + r"(sk-or-v1-\w{20,})"),
    Rule("openai-key", _START + r"(sk-(?:(?:proj|svcacct|admin)-[\w-]{20,}|[A-Za-z0-9]{32,}))"),
    Rule("azure-key", r"(?i:AccountKey|SharedAccessKey)=([A-Za-z0-9+/]{40,}={0,2})"),
    Rule("github-token", r"(github_pat_\w{50,})"),
    Rule("gitlab-token", r"(gl(?:pat|dt|rt|ptt)-[\w-]{20,}(?:\.\w{2}\.\w{9})?)"),
    Rule("google-key", _START + r"(AIza[\w-]{35,}|GOCSPX-[\w-]{28,}|ya29\.[\w.-]{40,}[\w-])"),
    Rule("groq-key", _START + r"(gsk_[A-Za-z0-9]{48,})"),
    Rule("huggingface-token", _START + r"(hf_[A-Za-z0-9]{34,})"),
    Rule("pypi-token", r"(pypi-AgE[\w-]{50,})"),
    Rule("slack-token", r"(xapp-\d-[\w-]{30,})"),
    Rule("stripe-key", _START + r"((?:[rs]k_test|whsec)_[A-Za-z0-9]{24,})"),
    Rule("private-key", _PRIVATE_KEY),
    Rule("bearer-token", r"(?i:authorization)[\s\\\"':=]{1,8}(?i:bearer|basic) +([\w.~+/-]{19,}[\w=]+)", _has_digit),
    Rule(
        "url-password",
        r"""://[^\s:/?#@"<>\[\]]*:([^\s/#@"<>{}\[\]]+)@""",
        lambda found: not _PLACEHOLDER.fullmatch(found[:100]),
    ),
)
