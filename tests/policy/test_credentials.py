"""The credential rules. Every credential here is made up, and is put together so that no scanner takes it for one."""

import pytest

from crewmind.nlp.text.passages import passages
from crewmind_client.credentials import mask, mask_all, mask_pieces, masks_in

pytestmark = pytest.mark.unit


def fake(length):
    return ("Fake0" * length)[:length]


def private_key(lines, separator="\n"):
    return separator.join(
        ["-----BEGIN RSA " + "PRIVATE KEY-----", *[fake(64)] * lines, "Fa==", "-----END RSA " + "PRIVATE KEY-----"]
    )


CREDENTIALS = [
    ("anthropic-key", "sk-" + "ant-api03-" + fake(90)),
    ("aws-key", "AKIA" + fake(16).upper()),
    ("crewmind-key", "cm_" + "0f" * 32),
    ("discord-token", "M" + fake(24) + "." + fake(6) + "." + fake(38)),
    ("github-token", "ghp_" + fake(36)),
    ("github-token", "github_" + "pat_" + fake(82)),
    ("gitlab-token", "glpat" + "-" + fake(20)),
    ("google-key", "AIza" + fake(35)),
    ("groq-key", "gsk_" + fake(52)),
    ("huggingface-token", "hf_" + fake(34)),
    ("jwt", "eyJ" + fake(20) + ".eyJ" + fake(30) + "." + fake(43)),
    ("mailchimp-key", "0f" * 16 + "-us" + "1"),
    ("npm-token", "npm_" + fake(36)),
    ("openai-key", "sk-" + fake(48)),
    ("openai-key", "sk-" + "proj-" + fake(120)),
    ("openrouter-key", "sk-" + "or-v1-" + "0f" * 32),
    ("private-key", private_key(3)),
    ("private-key", private_key(3, "\\n")),
    ("pypi-token", "pypi-" + "AgE" + fake(80)),
    ("sendgrid-key", "SG." + fake(22) + "." + fake(43)),
    ("slack-token", "xoxb" + "-000-000-" + fake(24)),
    ("square-key", "sq0csp" + "-" + fake(43)),
    ("stripe-key", "sk_" + "live_" + fake(99)),
]


@pytest.mark.parametrize(("kind", "credential"), CREDENTIALS, ids=[kind for kind, _ in CREDENTIALS])
@pytest.mark.parametrize("frame", ["{}", "It worked with KEY={}.", '密钥是{}，好 "x"', '"log\\n{}", next'])
def test_a_credential_is_masked_whole_and_nothing_beside_it(kind, credential, frame):
    masked = mask(frame.format(credential))
    assert masked == frame.format(f"[masked:{kind}]") == mask(masked)
    assert masks_in(masked) == [kind]


@pytest.mark.parametrize(
    ("kind", "frame", "credential"),
    [
        ("aws-key", "AWS_SECRET_ACCESS_KEY={}", fake(40)),
        ("azure-key", "AccountName=a;AccountKey={};x=y", fake(86) + "=="),
        ("bearer-token", 'curl -H "Authorization: Bearer {}" host', fake(30)),
        ("url-password", "postgres://app:{}@db.example/main", "Fäke0!"),
        ("url-password", "redis://:{}@db.example", "Fake0"),
    ],
)
def test_one_that_only_its_place_gives_away_is_masked(kind, frame, credential):
    masked = mask(frame.format(credential))
    assert masked == frame.format(f"[masked:{kind}]") == mask(masked)


@pytest.mark.parametrize(
    "frame",
    [
        "Run it with DB_PASSWORD={}",
        "Run it with DB_PASSWORD={}.",
        "(with PGPASSWORD={})",
        "用 DB_PASSWORD={}运行",
        "export API_KEY='{}' && make",
        "psql --password={} -h db",
        "login --token {} --verbose",
        "db:\n  password: {}\n  port: 5432",
        "The password: {}, as before",
        "**Password:** `{}`",
        "client_secret = {}",
        'connect(user="app", password="{}")',
        'const apiKey: string = "{}";',
        'os.environ["SMTP_PASS"] = "{}"',
        '"accessToken": "{}", "a": 1',
        '\\"secret\\": \\"{}\\"',
        "Server=db;Pwd={};User Id=app",
        "https://ci.example/run?token={}&page=2",
    ],
)
@pytest.mark.parametrize("value", ["Fake0x9", "f4ke-F@ke!", "0f" * 16, "Fäke0/+=="])
def test_a_value_that_is_assigned_to_a_secrets_name_is_masked(frame, value):
    masked = mask(frame.format(value))
    assert masked == frame.format("[masked:secret]") == mask(masked)
    assert masks_in(masked) == ["secret"]


@pytest.mark.parametrize(
    ("frame", "value"),
    [
        ("DB_PASSWORD={} make", "fakefish"),
        ("password: {}", "fakefish"),
        ("host=db password={} port=1", "fakefish"),
        ('passphrase = "{}"', "fake horse battery"),
        ("PASSWORD={}", "$2b$Fa&ke,0;x"),
        ("password={}", "0000"),
        ("DB_PASSWORD={}", "fAke(7Go"),
        ("password: {}", "FakeFish"),
        ("The admin password is {}.", "Fake0x9"),
        ("My password was `{}`, I think", "f4ke!fish"),
    ],
)
def test_so_is_a_plain_word_or_a_phrase_where_it_cannot_be_code(frame, value):
    assert mask(frame.format(value)) == frame.format("[masked:secret]")


def test_a_key_of_json_is_a_name():
    kept = {"token_type": "Fake0x9", "password": "${PASSWORD}", "tokens": 12345678}
    assert mask_all([{"db_password": "Fake0x9", **kept}]) == [{"db_password": "[masked:secret]", **kept}]


@pytest.mark.parametrize(
    "text",
    [
        "The aws key fix is " + "3f786850e3" * 4,
        "sha256:" + "9f86d081884c7d65" * 4,
        "Order 123e4567-e89b-12d3-a456-426614174000, account AC" + "0f" * 16,
        "task-proj-rename-all-the-settings-pages and risk-ant-colonies-in-the-server-room",
        'password = os.environ["DB_PASSWORD"]; api_key = "YOUR_API_KEY"',
        "postgres://user:password@localhost, amqp://app:${PASS}@mq, https://example.org:8080/a@b",
        "login(password=password, token=self.token2, secret=load_secret(1), api_key=args.key)",
        "def login(password: str, token: Token2 | None = None, secret: Optional[bytes] = None):",
        "DB_PASSWORD=$PASSWORD API_TOKEN=${TOKEN} SECRET=$(cat f) TOKEN=<token> PASSWORD=*** API_KEY=your-key-here",
        "max_tokens=4096000 token_type=bearer1 PASSWORD_FILE=/run/pw1 PWD=/home/app pageToken=Fake0x9 token = 1000",
        "if password == other1x: eos_token = '</s>'",
        "The password is 12 characters. A password is base64-encoded. The password is required.",
        "PASSWORD=os.getenv('P')\npassword: SecretStr\npassword: hashedPassword\nPassword: Forgotten",
        "Her secret: patience. Reset your password: open Settings. Pass --token to log in.",
        '{"password": "Password is required", "token": "string"}',
        "Authorization: Bearer YOUR_ACCESS_TOKEN_GOES_HERE",
        "NotificationServiceFactory.create.withDefaultRetryPolicyAndLogging()",
        "It begins with -----BEGIN " + "PRIVATE KEY----- and ends with -----END " + "PRIVATE KEY-----.",
    ],
)
def test_ids_hashes_and_code_are_left_alone(text):
    assert mask(text) == text


def test_a_key_that_spans_passages_is_in_none_of_them():
    text = f"Before it.\n{private_key(30)}\nAfter it."
    pieces = mask_pieces(text, passages(text))
    assert len(pieces) > 2
    assert " ".join(pieces).replace("[masked:private-key]", "").split() == ["Before", "it.", "After", "it."]


def test_no_value_is_lost_where_two_keys_get_one_mask():
    masked = mask_all({"ghp_" + fake(36): 1, "gho_" + fake(36): [2]})
    assert masked == {"[masked:github-token]": 1, "[masked:github-token] 1": [2]}
