import io

from fdcore.plant import Plant
from tests.plant.receivers import mail_server, webhook


def test_a_token_is_printed_once_and_can_be_revoked(fdcore):
    secret = fdcore("tokens", "add", "gateway", "--write")[1].strip()
    assert Plant().tokens.check(secret).can_write
    listed = fdcore("tokens", "list")[1]
    assert "read and write" in listed and secret not in listed
    assert (fdcore("tokens", "revoke", "nobody")[0], fdcore("tokens", "revoke", "gateway")[0]) == (1, 0)
    assert Plant().tokens.check(secret) is None


def test_receivers_are_added_tested_listed_without_secrets_and_removed(fdcore, monkeypatch):
    with webhook() as hook, mail_server() as (port, mails):
        monkeypatch.setattr("sys.stdin", io.StringIO(f"{hook.url}\ns3cret\nsesame\n"))
        fdcore("notify", "add", "cmms", "--webhook", "-", "--secret")
        server = "--smtp", "127.0.0.1", "--port", port, "--security", "none", "--user", "u"
        fdcore("notify", "add", "shift", "--email", "a@example.com,b@example.com", "--from", "f@example.com", *server)
        assert [fdcore("notify", "test", name)[0] for name in ("cmms", "shift")] == [0, 0]
        hook.statuses.append(404)
        code, _, errors = fdcore("notify", "test", "cmms")
    assert code == 1 and "HTTP 404" in errors
    assert hook.got.get()["headers"]["Authorization"] == "Bearer s3cret"
    assert mails[0]["To"] == "a@example.com, b@example.com"
    listed = fdcore("notify", "list")[1]
    assert "shift" in listed and not any(secret in listed for secret in ("hush-hush", "s3cret", "sesame"))
    fdcore("notify", "remove", "cmms")
    assert "cmms" not in fdcore("notify")[1]
