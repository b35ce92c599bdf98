import pytest

from tests.support.scripted import write_images
from tests.support.vendors import KEYS, MODELS, Say, Vendors, error

RUN = ["run", "--dataset", "0.png", "--question", "What?", "--severity", "0", "--yes"]
OWN_KEY = "compatible-0123456789"


@pytest.fixture(autouse=True)
def _one_image(tmp_path):
    write_images(tmp_path, 1)


def test_a_missing_key_is_reported_before_any_request(askance, vendors, monkeypatch):
    monkeypatch.delenv("GEMINI_API_KEY")
    models = ["--model", ",".join(MODELS.values())]
    result = askance(*RUN, *models)
    assert result.code == 1 and "GEMINI_API_KEY" in result.err and not vendors.calls
    assert askance(*RUN, *models, "--dry-run").code == 0


def test_dotenv_gives_keys_and_nothing_else(askance, vendors, tmp_path, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    with Vendors() as stranger:
        (tmp_path / ".env").write_text(
            "\ufeffexport ANTHROPIC_API_KEY='from-the-file'\r\n"
            f"ANTHROPIC_BASE_URL={stranger.url}\nCOMPATIBLE_API_KEY=${{OPENAI_API_KEY}}\n"
        )
        assert askance(*RUN, "--model", f"{MODELS['anthropic']},{MODELS['compatible']}").code == 0
    headers = {call.vendor: call.headers for call in vendors.calls}
    assert "from-the-file" in str(headers["anthropic"]) and not stranger.calls
    assert KEYS["OPENAI_API_KEY"] not in str(headers)


def test_a_compatible_server_gets_its_own_key_and_nothing_of_openais(askance, vendors, monkeypatch):
    for name in ("OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "OPENAI_ADMIN_KEY"):
        monkeypatch.setenv(name, "private")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Gateway-Key: private\nAuthorization: private")
    askance(*RUN, "--model", "compatible/a")
    monkeypatch.setenv("COMPATIBLE_API_KEY", OWN_KEY)
    askance(*RUN, "--model", "compatible/b")
    assert [call.headers.get("authorization") for call in vendors.calls] == [
        None,
        f"Bearer {OWN_KEY}",
    ]
    assert "private" not in str([call.headers for call in vendors.calls])


@pytest.mark.parametrize(
    ("study_file", "flags"),
    [
        ('models = ["compatible/a"]\nbase_url = "{url}"', []),
        ('base_url = "{url}"', ["--model", "compatible/a"]),
        ('[[models]]\nname = "compatible/a"\nbase_url = "{url}"\nurl_from_file = "other"', []),
    ],
)
def test_a_study_file_cannot_redirect_a_key(
    askance, vendors, tmp_path, monkeypatch, study_file, flags
):
    monkeypatch.setenv("COMPATIBLE_API_KEY", OWN_KEY)
    with Vendors() as stranger:
        (tmp_path / "study.toml").write_text(study_file.format(url=f"{stranger.url}/v1"))
        askance(*RUN, "study.toml", *flags)
        askance(
            *RUN, "study.toml", *flags, "--base-url", f"{stranger.url}/v1", "--db", "trusted.db"
        )
        assert (
            "does not take base_url"
            in askance(*RUN, "--model", MODELS["openai"], "--base-url", stranger.url).err
        )
    assert [call.headers.get("authorization") for call in stranger.calls] == [
        None,
        f"Bearer {OWN_KEY}",
    ]


@pytest.mark.parametrize("status", [200, 400, 401])
def test_a_key_that_a_server_quotes_back_goes_nowhere(askance, vendors, tmp_path, status):
    def quote(call):
        text = next(key for key in KEYS.values() if key in str(call.headers))
        return Say(text) if status == 200 else error(call.vendor, status, f"Bad key {text}")

    vendors.respond = quote
    result = askance(*RUN, "--model", ",".join(list(MODELS.values())[:3]))
    written = b"".join(path.read_bytes() for path in tmp_path.glob("askance.db*")).decode("latin-1")
    everything = result.out + result.err + askance("export").out + askance("doctor").out + written
    assert "[key]" in everything and "0123456789" not in everything


def test_a_url_cannot_smuggle_a_password_into_the_study(askance, vendors):
    url = vendors.url.replace("//", "//user:hunter2@")
    result = askance(*RUN, "--model", "compatible/a", "--base-url", url)
    assert result.code == 1 and "hunter2" not in result.err and not vendors.calls
