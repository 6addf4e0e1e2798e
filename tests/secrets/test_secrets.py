import random
import re
import string

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from reviewstate.secrets import passwords, tokens
from reviewstate.secrets.contexts import CONTEXTS
from reviewstate.secrets.scan import find_secrets, redact
from reviewstate.secrets.tokens import FORMATS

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


def test_a_redaction_names_the_kind_and_keeps_the_text_around_it():
    assert redact("id AKIA" + "ABCDEFGH23456789.") == "id [redacted AWS access key]."


def test_a_bare_word_is_a_password_in_yaml():
    assert find_secrets("password: correcthorse", "a.yaml")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("password", "hunter2"),
        ("db_pass", "hunter2hunter2"),
        ("PASSWORD", "$uperS3cret9"),
        ("SECRET_KEY", "django-insecure-x9!k2#m4"),
        ("KEY_PASSWORD", "somepass"),
        ("JWT_SECRET", "mysupersecret"),
        ("password", "Sup3r S3cret!"),
    ],
)
def test_a_short_or_wordy_secret_is_found(name, value):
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


ALPHABETS = {
    "a": string.ascii_letters + string.digits,
    "u": string.ascii_letters + string.digits + "_-",
    "h": "0123456789abcdef",
    "d": string.digits,
    "U": string.ascii_uppercase + string.digits,
}
# `{a36}` stands for 36 characters drawn from alphabet `a`.
SHAPES = {
    "age key": ["AGE-SECRET-KEY-1{U58}"],
    "Atlassian token": ["ATATT3{u177}={U8}"],
    "AWS access key": ["AKIA{U16}", "ASIA{U16}"],
    "Databricks token": ["dapi{h32}", "dapi{h32}-2"],
    "DigitalOcean token": ["dop_v1_{h64}", "doo_v1_{h64}", "dor_v1_{h64}"],
    "Discord webhook": ["discord.com/api/webhooks/{d19}/{u68}"],
    "Docker token": ["dckr_pat_{u27}", "dckr_oat_{u32}"],
    "GitHub token": ["ghp_{a36}", "ghs_{a36}", "github_pat_{a22}_{a59}"],
    "GitLab token": ["glpat-{u20}", "glrt-{u27}.01.{a9}"],
    "Google API key": ["AIza{u35}"],
    "Google client secret": ["GOCSPX-{u28}"],
    "Google OAuth token": ["ya29.{u160}", "ya29.c.{u200}"],
    "Google refresh token": ["1//0{u99}"],
    "Grafana API key": ["eyJrIjoi{a90}=="],
    "Grafana Cloud token": ["glc_{a120}="],
    "Grafana token": ["glsa_{a32}_{h8}"],
    "Groq key": ["gsk_{a52}"],
    "Hugging Face token": ["hf_{a34}"],
    "JWT": ["eyJ{u33}.eyJ{u70}.{u43}"],
    "Linear key": ["lin_api_{a40}"],
    "Notion token": ["ntn_{d11}{a35}", "secret_{a43}"],
    "npm token": ["npm_{a36}"],
    "Perplexity key": ["pplx-{a48}"],
    "PyPI token": ["pypi-AgEIcHlwaS5vcmc{u150}"],
    "Replicate token": ["r8_{a37}"],
    "SendGrid key": ["SG.{u22}.{u43}"],
    "Sentry token": ["sntryu_{h64}", "sntrys_eyJ{a120}=_{a43}"],
    "Shopify token": ["shpat_{h32}", "shpss_{h32}"],
    "sk- token": ["sk-proj-{u120}", "sk-ant-api03-{u95}", "sk_live_{a24}"],
    "Slack app token": ["xapp-1-A{U10}-{d13}-{h64}"],
    "Slack token": ["xoxb-{d12}-{d13}-{a24}"],
    "Slack webhook": ["hooks.slack.com/services/T{U8}/B{U10}/{a24}"],
    "Stripe key": ["rk_live_{a99}", "rk_test_{a24}", "sk_test_{a24}"],
    "Stripe webhook secret": ["whsec_{a32}"],
    "Supabase key": ["sbp_{h40}", "sb_secret_{u22}_{u8}"],
    "Tailscale key": ["tskey-auth-{a12}CNTRL-{a32}"],
    "Telegram bot token": ["{d10}:AA{u33}"],
    "Vault token": ["hvs.{u90}", "hvs.{a24}", "hvb.{u140}"],
    "xAI key": ["xai-{a80}"],
}


def draw(shape, seed):
    generator = random.Random(seed)

    def run(match):
        return "".join(generator.choices(ALPHABETS[match[1]], k=int(match[2])))

    return re.sub(r"\{(\w)(\d+)\}", run, shape)


def values(text, path=None):
    return [text[secret.start : secret.end] for secret in find_secrets(text, path)]


def test_every_format_has_a_shape():
    assert {kind for kind, _, _ in FORMATS} == {*SHAPES, "bearer token"}


@pytest.mark.parametrize(("kind", "shape"), [(k, s) for k in SHAPES for s in SHAPES[k]])
def test_a_bare_token_is_found_whole(kind, shape):
    for seed in range(20):
        token = draw(shape, seed)
        assert redact(f"the new one is {token}.") == f"the new one is [redacted {kind}]."
        assert values(f'use("{token}")', "a.py") == [token]


@pytest.mark.parametrize("before", ["-", "x\\n", "${A:-", "k%3D"])
def test_a_token_may_follow_an_escape_or_a_sign(before):
    token = draw("AIza{u35}", 0)
    assert values(before + token) == [token]


@pytest.mark.parametrize(
    ("path", "template"),
    [
        ("a.sh", "deploy --token @ --force"),
        ("a.sh", "deploy --api-key '@'"),
        ("a.sh", "login --password @ host"),
        ("a.py", 'run(["deploy", "--auth-token", "@"])'),
        ("a.sh", "curl -u baker:@ localhost"),
        ("a.sh", 'curl -s localhost \\\n  --user "baker:@"'),
        ("a.sh", "curl -sSu @: localhost"),
        ("a.sh", "mysql -h mysql -u root -p@ shop"),
        ("a.sh", "mysqldump -p'@' shop"),
        ("a.http", "authorization: bearer @"),
        ("a.http", "AUTHORIZATION: BASIC @"),
        ("a.http", "Proxy-Authorization: SSWS @"),
        ("a.http", "Authorization: @"),
        ("a.http", 'Authorization: Digest username="baker", response="@"'),
        ("a.http", "Authorization: AWS4-HMAC-SHA256 SignedHeaders=host, Signature=@"),
        ("a.go", 'r.Header.Set("Authorization", "Token @")'),
        ("a.json", '"{\\"Authorization\\": \\"Basic @\\"}"'),
        ("Dockerfile", "ENV API_TOKEN @"),
        ("Dockerfile", 'ENV STRIPE_KEY "@"'),
        ("Dockerfile", "ENV DB_PASSWORD=@"),
        ("a.py", 'os.environ.get("SECRET_KEY", "@")'),
        ("a.py", "os.getenv(\n    'DB_PASSWORD', default='@'\n)"),
        ("a.xml", "<password>@</password>"),
        ("a.xml", '<wsse:Password Type="text"><![CDATA[@]]></wsse:Password>'),
        ("a.txt", "machine host login baker password @"),
        ("a.txt", "machine a.test\n  password @\n  login baker"),
        ("a.sh", 'printf "default\\nlogin baker\\npassword @\\n"'),
        (".npmrc", "//registry/:_authToken=@"),
        (".npmrc", "_auth=@"),
        (".npmrc", '_auth = "@"'),
        (".npmrc", "//registry/:_password=@"),
        (".envrc", "export TOKEN=@"),
        ("a.yml", "env:\n  PASS: @"),
    ],
)
def test_a_context_gives_its_value_away(path, template):
    text = template.replace("@", VALUE)
    assert values(text, path) == [VALUE]
    assert values(text) == [VALUE]


@pytest.mark.parametrize(
    "template",
    [
        "login --password @",
        "login --password '@' host",
        "curl -u baker:@ localhost",
        "mysql -p@ shop",
        "ENV DB_PASSWORD @",
        'os.environ.get("DB_PASSWORD", "@")',
        "<password>@</password>",
        "machine host login baker password @",
        "PASS=@",
        'PASS: "@"',
    ],
)
def test_a_password_may_be_words(template):
    assert values(template.replace("@", "correcthorse")) == ["correcthorse"]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (".npmrc", "save-exact=true\n//registry/:_authToken=${NPM_TOKEN}"),
        (".envrc", "layout python\nexport TOKEN=$(pass show shop)"),
        ("a.json", draw('{"batch_key": "b2:sha256:{h64}"}', 0)),
        ("a.yml", 'run: echo "PASS: shelves stocked"'),
        ("a.yml", "dsn: mysql://till:${TILL_PASSWORD:?missing}@db/till"),
        ("a.yml", "dsn: mysql://till:${TILL_PASSWORD:-$OTHER}@db/till"),
        ("a.txt", "--- PASS: TestBake/at_220_degrees (0.00s)\nPASS: test_utf8_labels"),
        ("a.txt", "--- PASS: TestX509Sha256Sum (0.00s)\nXPASS: labels-utf8.sh"),
        ("a.txt", "test auth::token::parses_utf8 ... ok"),
        ("a.md", "The --password option and --token arguments differ.\n  --token API_TOKEN"),
        ("a.md", "Authorization: required before anything. The default password changes."),
        ("a.sh", 'deploy --token "$TOKEN" --password-stdin --no-password shop2024'),
        ("a.sh", "docker build --secret id=npmrc,src=.npmrc ."),
        ("a.sh", "curl -u baker:$PASSWORD localhost | docker run -u 100000:100000 app"),
        ("a.sh", "mysql -u root -p shop2024; docker run --name mysql -p3306:3306 app"),
        ("a.sh", 'curl -H "Authorization: Bearer ${TOKEN}" -H "Authorization: Bearer YOUR_TOKEN"'),
        ("Dockerfile", "ENV TOKEN_FILE /run/secrets/token\nENV NODE_VERSION 20.11.1"),
        ("a.py", 'os.environ.get("TOKEN_URL", "localhost:8000")\n_auth = DefaultAuth'),
        ("a.xml", "<password>${env.PASSWORD}</password><key>CFBundleVersion2</key>"),
        ("a.js", draw("data:;base64,{a30}AIza{a60}", 0)),
    ],
)
def test_what_only_resembles_a_secret_is_kept(path, text):
    assert values(text, path) == []
    assert redact(text) == text


@pytest.mark.parametrize(
    "text",
    [
        "var CHARS_PER_TOKEN=3.5,IMAGE_CHARS=4800;",
        'clientSecret: "editor.field.clientSecret"',
        'token: "\\u4E2A\\u4EBA"',
        "authorization: McpSignInRedirect;",
        "// Set GITLAB_TOKEN=glpat-...",
        "SUBJECT_TOKEN = 'urn:shop:token-type:x509'",
    ],
)
def test_bundled_code_is_no_secret(text):
    assert values(text, "app.js") == []


def test_no_pattern_is_compiled_without_a_hint(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(re, "finditer", None)
        found = find_secrets("Fix the price list: see orders/prices.py")
    assert found == []


@pytest.mark.parametrize(
    "piece",
    [
        *("eyJ-", "1", "a", " ", "curl ", "mysql ", "--token ", "--", "authorization:"),
        *("<password>", "machine ", "_auth=", "-_auth=a", "password=", "ENV ", "SG.", "sk-"),
    ],
)
def test_a_secret_is_found_after_a_long_run_of_near_misses(piece):
    hints = " ".join(hint for record in FORMATS + CONTEXTS for hint in record.hints)
    token = draw("ghp_{a36}", 0)
    text = f"{hints}\n" + piece * (200_000 // len(piece)) + f"\n\n. {token}"
    assert values(text)[-1] == token


@given(
    st.lists(
        st.sampled_from(
            [
                "password",
                "=",
                '"',
                "a1B2c3D4",
                "-----BEGIN PRIVATE KEY-----",
                "sk-",
                "://",
                ":",
                "@",
                "\\",
                "\n",
                " ",
            ]
        ),
        max_size=30,
    ).map("".join)
)
def test_secrets_never_overlap(text):
    edges = [edge for secret in find_secrets(text) for edge in (secret.start, secret.end)]
    assert edges == sorted(edges)
    assert (redact(text) == text) == (not edges)


def test_no_token_is_too_short_for_its_hint_to_be_seen():
    for kind, _, pattern in FORMATS:
        shortest, _ = re._parser.parse(pattern).getwidth()
        assert shortest >= tokens._SHORTEST, kind


_NAME_PARTS = ("encryption", "api", "_", "-", "KEY", "secreToken", "pass", "İ", "=", '"', VALUE)


@given(st.lists(st.sampled_from(_NAME_PARTS), max_size=12).map("".join))
@example(f"İİ encryption_key={VALUE}")
def test_matching_at_the_hints_finds_every_assignment(text):
    everywhere = re.finditer(passwords._ASSIGNMENT, text, re.IGNORECASE | re.ASCII)
    assert [m.span() for m in passwords._assignments(text)] == [m.span() for m in everywhere]
