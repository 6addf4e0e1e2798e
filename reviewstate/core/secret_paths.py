"""File names that say the file holds secrets."""

_SECRET_SUFFIXES = (".pem", ".pfx", ".p12", ".key", ".keystore", ".jks", ".ppk", ".env")
_SECRET_NAMES = (".netrc", ".npmrc", ".pypirc", ".pgpass", ".htpasswd", ".git-credentials")
_SECRET_STEMS = ("credentials", ".credentials", "secrets", "service-account", "client_secret")
_SECRET_DATA = ("", "json", "yml", "yaml", "toml", "xml", "ini", "csv")
_SSH_KEYS = ("id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "ssh_host_")
_TEMPLATES = ("example", "sample", "template", ".dist", ".pub")


def is_template(path: str | None) -> bool:
    return (path or "").lower().endswith(_TEMPLATES)


def is_secret_path(path: str) -> bool:
    if is_template(path):
        return False
    name = path.rpartition("/")[2].lower()
    stem, _, extension = name.rpartition(".") if "." in name[1:] else (name, "", "")
    return (
        name.startswith(".env")
        or (name.startswith(_SSH_KEYS) and extension in ("", "bak", "old"))
        or (".ssh/" in path and not name.startswith(("config", "known_hosts", "authorized")))
        or path.endswith(".kube/config")
        or name.endswith(_SECRET_SUFFIXES)
        or name in _SECRET_NAMES
        or (extension in _SECRET_DATA and _is_credential_stem(stem))
    )


def _is_credential_stem(stem: str) -> bool:
    return stem.startswith(_SECRET_STEMS) or stem.endswith(("-credentials", "_credentials"))
