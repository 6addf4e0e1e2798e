import pytest

from reviewstate.secrets.paths import is_secret_path, may_hold_secrets

REFUSED = [
    ".env",
    "a/.env.local",
    "prod.env",
    "db.secrets.yaml",
    "config/secrets.yml",
    ".secrets",
    "app.secrets",
    ".aws/credentials",
    ".kube/config",
    ".ssh/work",
    "id_rsa",
    "id_ed25519.bak",
    "ssh_host_rsa_key",
    "tls.key",
]
REVIEWED = [".envrc", "a/.envrc.local", ".npmrc", ".yarnrc.yml", "prod.tfvars"]
ORDINARY = ["credentials.py", "secrets.py", "db.secrets.ts", "config", "id_rsa_parser.py"]


@pytest.mark.parametrize("path", REFUSED)
def test_a_secret_file_is_refused_by_name(path):
    assert is_secret_path(path)
    assert is_secret_path(path.replace("secrets", "SECRETS"))
    assert may_hold_secrets(path)


@pytest.mark.parametrize("path", REVIEWED)
def test_settings_that_may_hold_a_secret_are_reviewed_but_not_copied(path):
    assert not is_secret_path(path)
    assert may_hold_secrets(path)


@pytest.mark.parametrize("path", ORDINARY)
def test_source_that_is_named_after_secrets_is_ordinary(path):
    assert not is_secret_path(path)
    assert not may_hold_secrets(path)


@pytest.mark.parametrize("path", [".env.example", ".envrc.sample", ".ssh/work.pub"])
def test_a_template_holds_no_secret(path):
    assert not may_hold_secrets(path)


def test_secret_files_are_told_from_those_with_similar_names():
    secret = [
        ".env",
        "a/.env.local",
        ".ssh/id_ed25519",
        "a.pem",
        "a.PFX",
        "a.p12",
        "tls.key",
        "a.jks",
    ]
    secret += ["a.keystore", ".aws/credentials", "credentials.json", ".netrc"]
    secret += ["gcp-credentials.json", "client_secret_12.json", ".ssh/work", "ssh_host_rsa_key"]
    plain = [
        ".env.example",
        "id_rsa.pub",
        "hot.keys.ts",
        "secretary.js",
        "credentials.py",
        "key.go",
        ".env-example",
        "id_rsa_parser.py",
    ]
    assert [path for path in secret + plain if is_secret_path(path)] == secret
