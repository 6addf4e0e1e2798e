import pytest

from reviewstate.core.secret_paths import is_secret_path
from reviewstate.core.secrets import find_secrets, redact

# In pieces, so that scanners which read this file find nothing.
VALUE = "q7Zr" + "9XwP2mKd41LbT8vYc3Hs"
BEGIN, END = "-----BEGIN " + "{}-----", "-----END {}-----"
KINDS = [
    "PRIVATE KEY",
    "RSA PRIVATE KEY",
    "OPENSSH PRIVATE KEY",
    "ENCRYPTED PRIVATE KEY",
    "PGP PRIVATE KEY BLOCK",
]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        *(("a.txt", f"{BEGIN.format(kind)}\n{VALUE}\n{END.format(kind)}") for kind in KINDS),
        ("a.json", f'{{"k": "{BEGIN.format(KINDS[0])}\\n{VALUE}'),
        *(
            ("a.py", f"use('{start}{VALUE}')")
            for start in ("ghp_", "github_pat_", "glpat-", "sk-", "sk-ant-")
        ),
        ("run.sh", f"export DB_PASSWORD={VALUE}"),
        ("a.yml", f"db:\n  password: {VALUE}"),
        ("a.json", f'{{"apiKey": "{VALUE}"}}'),
        ("a.py", f'SECRET_KEY: str = "{VALUE}"'),
        ("a.py", f'STRIPE_KEY = "{VALUE}"'),
        ("a.py", f'password_prod: Optional[str] = "{VALUE}"'),
        ("a.rs", f'const API_KEY: &str = "{VALUE}";'),
        ("a.js", f'const apiKey =\n  "{VALUE}";'),
        ("a.js", f'dbPass = "it\'s{VALUE}"'),
        ("a.yml", f"- name: DB_PASSWORD\n  value: {VALUE}"),
        ("a.txt", f"redis://:{VALUE}@host"),
        ("a.py", f"{VALUE}\n{END.format(KINDS[0])}"),
        (".env.example", f"API_KEY={VALUE}"),
        ("a.js", f'const stripeKey = "{VALUE}"'),
        ("a.py", f'API_KEY_OPENAI = "{VALUE}"'),
        ("a.yml", f"password: |\n  {VALUE}"),
        ("a.py", f'headers = {{"Authorization": "Bearer {VALUE}"}}'),
        ("a.go", f'token := "{VALUE}"'),
        ("a.ini", f"aws_secret_access_key = {VALUE}"),
        ("a.py", f'url = "postgres://app:{VALUE}@db/main"'),
    ],
)
def test_secrets_are_found_and_redacted(path, text):
    assert len(find_secrets(text, path)) == 1
    assert VALUE not in redact(f"before\n{text}\nafter")
    assert redact(f"before\n{text}\nafter").endswith("\nafter")


def test_short_and_wordy_secrets():
    assert redact("id AKIA" + "ABCDEFGH23456789.") == "id [redacted AWS access key]."
    assert find_secrets('password = "hunter2"', "a.py")
    assert find_secrets("password: correcthorse", "a.yaml")
    for name, value in {
        "db_pass": "hunter2hunter2",
        "PASSWORD": "$uperS3cret9",
        "SECRET_KEY": "django-insecure-x9!k2#m4",
        "KEY_PASSWORD": "somepass",
        "JWT_SECRET": "mysupersecret",
        "password": "Sup3r S3cret!",
    }.items():
        assert find_secrets(f'{name} = "{value}"', "a.py")


@pytest.mark.parametrize(
    "text",
    [
        "token = get_token(request)",
        "password = self.settings.password",
        "connect(password=password2, token=args.token)",
        "secret: Base64String;",
        'api_key = os.environ["API_KEY"]',
        'API_KEY = "OPENAI_API_KEY"',
        'NEW_PASSWORD = "new_password"',
        '{"password": "Enter your password"}',
        'fetch(url, {credentials: "same-origin"})',
        "max_tokens = 100000000",
        '{"jsonwebtoken": "^9.0.2-beta"}',
        '{"password": "Contraseña", "forgotPassword": "Forgot?"}',
        f'publicKey = "{VALUE}"',
        f'token_hash = "{VALUE}"',
        'password_field = "field_2"',
        'isPassword ? "password" : "username"',
        'input("Password: ") + input("User: ")',
        'resetPassword: "/auth/reset"',
        'first_pass = "forward"',
        'cache_key = "user-profile-v2"',
        f'pem.startswith("{BEGIN.format(KINDS[1])}")',
        "postgres://postgres:postgres@localhost",
        'if token == "identifier12":',
        'class="sk-fading-circle-spinner-large"',
        "task-0123456789-0123456789-0123456789",
        "-----BEGIN PUBLIC KEY-----",
    ],
)
def test_ordinary_code_is_no_secret(text):
    assert find_secrets(text, "app.py") == []


def test_placeholders_are_no_secret():
    text = (
        "API_KEY=your-key-here\nDB_PASSWORD=changeme\nTOKEN=${TOKEN}\nSECRET=<secret>\n"
        "AUTH_KEY=enter-api-key\nPASSWORD=\nAWS_ID=AKIA" + "IOSFODNN7EXAMPLE\n"
    )
    assert find_secrets(text, ".env.example") == []


def test_paths():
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
