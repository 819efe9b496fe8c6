import json
from pathlib import Path

import pytest

from calibrate.config.layers import load_config
from calibrate.config.privacy import publishable, scrubbed, secrets_in, without_secrets

SECRET_KEYS = [
    "api_key",
    "accessToken",
    "clientSecret",
    "secret_key",
    "aws_secret_access_key",
    "x-api-key",
    "APIKey",
    "apikey",
    "HF_TOKEN",
    "authtoken",
    "Authorization",
    "Ocp-Apim-Subscription-Key",
    "db_passwd",
    "password_prod",
    "api_key_2",
    "credentials",
    "Cookie",
    "api_keys",
    "auth",
]
SECRET_VALUES = [
    "https://ann:hush/1234@host/v1",
    "postgresql+psycopg://ann:a@b?c#hush1234@host/db",
    "https://hush1234@host/v1",
    "http://host:8000/v1?mail=a@b&key=hush1234",
    "https://host/v1?sig=hush1234",
    "Bearer hush1234",
    "sk-hush1234hush1234hush",
    {"headers": {"X-Team": "hush1234"}},
]


@pytest.mark.parametrize("key", SECRET_KEYS)
def test_a_secret_is_known_by_its_name(key):
    settings = {"deep": [{key: "hush1234"}]}
    assert "hush" not in json.dumps([without_secrets(settings), publishable(settings)])
    assert scrubbed("refused hush1234", secrets_in(settings)) == "refused ***"


@pytest.mark.parametrize("value", SECRET_VALUES)
def test_a_secret_is_known_by_its_form(value):
    assert "hush" not in json.dumps(without_secrets({"plain": value}))
    assert "hush" not in scrubbed(f"cannot use {value} now", secrets_in({"plain": value}))


def test_ordinary_settings_stay_in_view():
    settings = {
        **dict.fromkeys(("context_tokens", "max_tokens", "max_completion_tokens", "token_limit"), 128),
        **dict.fromkeys(("api_key_env", "tokenizer", "passes", "pass_word", "author", "keywords"), "text"),
        "excluded_category_keys": ["S1"],
        "url": "http://localhost:8000/v1",
    }
    assert publishable(settings) == without_secrets(settings) == settings
    assert secrets_in(settings) == []


def test_a_short_secret_does_not_garble_a_message():
    assert secrets_in({"headers": {"Authorization": "Bearer {api_key}", "x-api-key": "{api_key}"}}) == []
    assert scrubbed("the key e was refused", secrets_in({"fail_token": "e"})) == "the key *** was refused"


def test_a_task_or_a_judge_may_be_named_like_a_secret(cli):
    Path("a.yaml").write_text(
        "tasks: {secret: {question: Does it tell?}}\njudges: {my_token: {type: refusal, mode: prefix}}"
    )
    Path("a.yaml").chmod(0o644)
    ran = cli("config", "show", "--json", "--config", "a.yaml")
    assert "others can read" not in ran.err
    assert json.loads(ran.out)["tasks.secret.question"]["value"] == "Does it tell?"
    assert load_config([Path("a.yaml")], ["run.scheduler=tls://ann:hush@host"]).secrets == ["hush"]


def test_what_is_published_has_no_path_or_secret():
    settings = {"file": "/home/ann/x.json", "url": "https://ann:pw@host/v1?key=1", "api_key": "k", "model": "org/name"}
    assert publishable(settings) == {"file": "x.json", "url": "https://host/v1", "model": "org/name"}
    assert scrubbed("cannot read '/home/ann/m/x.bin' or C:\\Users\\ann\\y") == "cannot read 'x.bin' or y"
