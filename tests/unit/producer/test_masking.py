import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from producer.contract.events import accept
from producer.contract.limits import MAX_MESSAGE_BYTES
from producer.contract.masking import mask

BODY = "a1B2c3D4e5" * 4
# Put together here, so that secret scanners find nothing in this file.
KEYS = [
    *(prefix + BODY for prefix in ("sk-", "sk-proj-", "sk-ant-api03-", "sk_live_", "ghp_", "github_pat_")),
    *(prefix + BODY for prefix in ("glpat-", "hf_", "npm_", "xoxb-", "AIza", "ya29.", "pypi-AgE", "whsec_")),
    "AKIA" + BODY[:16].upper(),
    f"eyJ{BODY}.{BODY}.{BODY}",
    f"SG.{BODY}.{BODY}",
]
BEGIN, END = (f"-----{word} RSA PRIVATE KEY-----" for word in ("BEGIN", "END"))
LABELLED = {
    f"Authorization: Bearer {BODY}": "Authorization: Bearer [masked]",
    f"use bearer {BODY}.": "use bearer [masked].",
    '"authorization": "Basic dXNlcjpwYXNz"': '"authorization": "Basic [masked]"',
    f'API_KEY="{BODY}"': 'API_KEY="[masked]"',
    f"aws_secret_access_key = {BODY}/+x": "aws_secret_access_key = [masked]",
    f"https://x.example/?access_token={BODY}&page=2": "https://x.example/?access_token=[masked]&page=2",
    "my password is hunter2hunter2, sadly": "my password is [masked], sadly",
    "postgres://ana:s3cr3t-p@ss@db:5432/shop": "postgres://ana:[masked]@db:5432/shop",
    "redis://:abc@cache": "redis://:***@cache",
    f"Köln {BEGIN}\nProc-Type: 4,ENCRYPTED\n{BODY}\nAA==\n{END} 猫": "Köln [masked] 猫",
    f"{BEGIN}\n{BODY}\n{BODY}\nwhy does it fail?": "[masked]\nwhy does it fail?",
    "password = john.smith1984": "password = [masked]",
    "password = password123": "password = [masked]",
    "DB_PASSWORD=my_secret_password1": "DB_PASSWORD=[masked]",
    'password = "settings.db_password1"': 'password = "[masked]"',
    "my password is data.science42": "my password is [masked]",
    f"OPENAI_API_KEY={KEYS[0]}": "OPENAI_API_KEY=[masked]",
}


@pytest.mark.parametrize("key", KEYS)
@pytest.mark.parametrize("sentence", ["{}", "Mine is {}.", "x={}&y", "密钥{}。", '"{}"'])
def test_vendor_key_is_masked_and_the_words_around_it_stay(key, sentence):
    assert mask(sentence.format(key)) == sentence.format("[masked]")


@pytest.mark.parametrize(("text", "masked"), LABELLED.items())
def test_labelled_secret_is_masked(text, masked):
    assert mask(text) == masked


@pytest.mark.parametrize(
    "text",
    [
        "error ZX-4471 on flight LH400",
        "The bearer presented documentation",
        "sk-learn-compatible-estimators and task-0123456789abcdef0123456789",
        "token = sha256_digest(payload); password = request.form",
        "password = settings.db_password1",
        "connect(password=self.password1, token=os.environ.token_v2)",
        "{ apiKey: process.env.S3_API_KEY, secret: config.oauth2.secret }",
        "token = oauth2_token\npassword = new_password1\nsecret = vault.s3_signing_key",
        "password = account.sha256_digest",
        "PASSWORD=$DB2_PASSWORD",
        "max_tokens=100000000 and primary key: customer_id2",
        "commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
        "http://localhost:8080/users/ana@x.example",
        "The secret is patience. My password is forgotten.",
        "-----BEGIN PUBLIC KEY-----\n" + BODY,
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert mask(text) == text


@settings(derandomize=True, max_examples=100, database=None, deadline=None)
@given(st.lists(st.sampled_from([*KEYS, *LABELLED, "token:", "bearer", "a://b:c@", "é"]), max_size=5))
def test_masked_text_never_grows_and_is_stable(pieces):
    text = " ".join(pieces)
    masked = mask(text)
    assert len(masked.encode()) <= len(text.encode())
    assert mask(masked) == masked


@pytest.mark.parametrize(
    "piece",
    ["sk-", "eyJ", "eyJaaaaaaaa.", "token=", "bearer ", "bearer a", "://a:", "://@", BEGIN, BEGIN + "-", "_"],
)
def test_largest_message_of_near_misses_is_finished(piece):
    """A rule that rescanned would take hours on one of these."""
    text = piece * (MAX_MESSAGE_BYTES // 4 // len(piece)) + " @"
    assert mask(text).endswith(" @")


def test_messages_and_metadata_are_masked_unless_that_is_turned_off():
    raw = {
        "user_input": KEYS[0],
        "agent_response": "",
        "metadata": {"headers": {"X-Api-Key": "plain-words"}, "log": [KEYS[1]], "tokens": "a hundred"},
    }
    event = accept(raw)
    assert event["messages"][0]["content"] == "[masked]"
    assert event["metadata"] == {
        "headers": {"X-Api-Key": "[masked]"},
        "log": ["[masked]"],
        "tokens": "a hundred",
    }
    unmasked = accept(raw, mask=False)
    assert (unmasked["messages"][0]["content"], unmasked["metadata"]) == (KEYS[0], raw["metadata"])
