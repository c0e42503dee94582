"""A value that only its name gives away, as in `DB_PASSWORD=…`. Code assigns to such names too, and is left alone."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

_WORDS = r"pass(?:word|wd|phrase)|secret|token|(?:api|access|secret|private|signing|encryption|master)[_-]?key"
NAME = rf"(?i:{_WORDS}|[_.-](?:pass|pwd)|;pwd|secret_key_base)"
"""How a name ends, in RE2's syntax. So `max_tokens`, `token_type` and `PASSWORD_FILE` are not among them."""

_SHORTEST, _MIXED, _LONG = 4, 6, 60
_NAME_REVERSED = re.compile(r"\A[\w.-]*")
_SIGN = re.compile(
    r"""(?:\\?["']\]?|\*\*|`)?[ \t]{0,40}(?::[ ]?(?i:str|string)[ ]?=|:=|=>|=(?!=)|:(?!:)(?:\*\*(?=[ ]))?)[ \t]{0,40}"""
)
_QUOTED = re.compile(r"""\\"([^"\\\n]*)\\"|"((?:[^"\\\n]|\\.)*)"|'([^'\n]*)'|`([^`\n]*)`""")
_BARE = re.compile(r"""(?:[^\W\u2e80-\uffef]|[!#-%(-+./:<-@\[\]^{-~-]|[&;,](?![\w -]{1,30}=)(?=[!#-~]))+""")
"""It ends before the next pair of a URL or a connection string, and before Chinese, which follows with no space."""
_IN_PROSE = re.compile(
    r""" (?:is|was) (?:now )?["'`]?(?=[^\s-]{0,60}\d)(?=\d{0,60}[A-Za-z])([!#-&(-+./-_a-~]{6,60})(?![\w-])"""
)
_LINE_END = re.compile(r"[ \t]*(?:[\r\n#]|\Z)")

_OTHER_TOKENS = re.compile(
    r"(?:page|next|continuation|[be]os|pad|unk|sep|cls|mask|start|end|stop|first|last|current|per|design)[_-]?token"
    r"|(?:first|second|single|one|two|multi|forward|backward|render|high|low)[_-]pass",
    re.IGNORECASE,
)
_STANDS_FOR_ONE = re.compile(
    r"\$(?:[{(]|[A-Za-z_]+\Z|[A-Z_][A-Z\d_]*\Z|env:)|%(?:s\Z|\(|\w+%)|[#@]?\{|<|\[|\([a-z ]+[),\s]"
    r"|~?\.{0,2}/(?:[a-z.][\w.-]*/|\w+\Z)"
    r"|[a-z]+://|[A-Z]+(?:_[A-Z]+)+\Z|.*(?:\.\.\.|…|\*\*\*|\(\)\Z)|[\W_xX]+\Z"
)
"""A variable, a template, a mask, a path or an address."""
_PLAIN_WORDS = frozenset(
    """
    a access actual admin an and any api app auth bearer bool boolean bot bytes client code database db default dev
    empty enter example false goes here id in insert int is jwt key me my new nil none not null number of old optional
    or pass passphrase passwd password placeholder private pw pwd real redacted refresh replace required secret secure
    set some str string strong super test text the this token true undefined unset user value varchar with you your
    """.split()  # noqa: SIM905
)
_ASKS_FOR_ONE = re.compile(r"(?:\b|_)(?i:your|here|example|placeholder)(?:\b|_)|\A(?i:your)")
_CODE = re.compile(r"[!*&@]?[A-Za-z_$][\w$]*(?:(?:\??\.|::|->)[A-Za-z_$][\w$]*)*(?P<call>[(\[<].*)?", re.ASCII)
_NUMBERED_VARIABLE = re.compile(r"[a-z]+\d?[._]\D+|\D+[._][a-z]*\d?|(?i:token|password)\d")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W_]")


class _Value(NamedTuple):
    start: int
    end: int
    is_secret: bool


def assigned(text: str, name_ends: Iterable[int]) -> Iterator[tuple[int, int]]:
    """Where the secrets are that the names are given. No long value is read twice, so the time is linear."""
    read = 0
    for name_end in name_ends:
        if name_end > read and (value := _value_after(text, name_end)):
            if value.is_secret:
                yield value.start, value.end
            if value.is_secret or value.end - value.start > _LONG:
                read = value.end


def _value_after(text: str, name_end: int) -> _Value | None:
    name = _NAME_REVERSED.findall(text[max(0, name_end - _LONG) : name_end][::-1])[0][::-1]
    if _is_password(name) and (told := _IN_PROSE.match(text, name_end)):
        word = told[1].rstrip(".:?)")
        return _Value(told.start(1), told.start(1) + len(word), is_secret(name, word) and not set(word) & set("(["))
    sign = _SIGN.match(text, name_end)
    if not (sign or (name.startswith("--") and text.startswith(" ", name_end))):
        return None
    start = sign.end() if sign else name_end + 1
    if quoted := _QUOTED.match(text, start):
        group = quoted.lastindex or 0
        return _Value(*quoted.span(group), is_secret(name, quoted[group]))
    if not (bare := _BARE.match(text, start)):
        return None
    value = bare[0].rstrip(".:" if set(bare[0]) & set("([{") else ".:)]}")
    is_plain = _is_code_or_prose(name, sign[0] if sign else " ", bare[0], bool(_LINE_END.match(text, bare.end())))
    return _Value(start, start + len(value), not is_plain and is_secret(name, value))


def is_secret(name: str, value: str) -> bool:
    """Whether a literal is one, and no placeholder or label."""
    if len(value) < _SHORTEST or _STANDS_FOR_ONE.match(value) or _ASKS_FOR_ONE.search(value):
        return False
    if _OTHER_TOKENS.search(name):
        return False
    words = _words(value)
    if " " in value:
        return _is_password(name) and value == value.strip() and not any(each.startswith("pass") for each in words)
    if value.isdigit() and not (_is_password(name) or len(value) >= _MIXED):
        return False
    return not _PLAIN_WORDS.union(_words(name)).issuperset(words)


def _words(text: str) -> list[str]:
    return [each.lower() for each in _WORD.findall(text)]


def _is_password(name: str) -> bool:
    return any(each in name.lower() for each in ("pass", "pwd"))


def _is_code_or_prose(name: str, sign: str, value: str, ends_line: bool) -> bool:
    """With no quotation marks it may be a variable, a type or a sentence's next word."""
    is_variable_of_a_shell = sign == "=" and (name.isupper() or name.startswith("--"))
    code, has_digit = _CODE.fullmatch(value.rstrip(".:)}")), any(map(str.isdigit, value))
    if not code:
        return not (is_variable_of_a_shell or has_digit or set(value) & set("!@#$%^"))
    if is_variable_of_a_shell:
        return bool(code["call"]) and value[: code.start("call")].islower()
    if code["call"] or ("." in value.rstrip(".") and not has_digit):
        return True
    if has_digit:
        return len(value) < _MIXED or bool(_NUMBERED_VARIABLE.fullmatch(value))
    stands_alone = sign == "=" or (":" in sign and ends_line)
    is_a_word = value.rstrip(".").isalpha() and (value.islower() or not (value.istitle() or _is_password(value)))
    return not (_is_password(name) and stands_alone and is_a_word)
