"""Vendors' token formats, which give a secret away wherever it stands."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from reviewstate.secrets.paths import is_template
from reviewstate.util import limits


class TokenFormat(NamedTuple):
    """One kind of token. Its pattern is tried only on text that holds a hint, in the same case.

    A token is one word of at least `_SHORTEST` characters. A hint is a part of it, or else the
    word before it with its space.
    """

    kind: str
    hints: tuple[str, ...]
    pattern: str


# The start of a word, which a short prefix needs because it turns up by chance inside base64.
# A word also starts after an escape such as `\n` or `%3D`.
_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%3D))"

# Most lengths have no upper limit, so that a token is still covered when its vendor lengthens it.
FORMATS = (
    TokenFormat("age key", ("AGE-SECRET-KEY-",), r"AGE-SECRET-KEY-(?:PQ-)?1[A-Z0-9]{58,}+"),
    TokenFormat("Atlassian token", ("ATATT3", "ATCTT3"), r"AT[AC]TT3[\w=-]{100,}+"),
    TokenFormat(
        "AWS access key",
        ("AKIA", "ASIA"),
        r"(?<![A-Z0-9])(?:AKIA|ASIA)[A-Z0-9]{16}(?![A-Z0-9])",
    ),
    TokenFormat("Databricks token", ("dapi",), _START + r"dapi[a-f0-9]{32,}+(?:-\d)?"),
    TokenFormat("DigitalOcean token", ("_v1_",), r"do[opr]_v1_[a-f0-9]{64,}+"),
    TokenFormat(
        "Discord webhook",
        ("/webhooks/",),
        r"discord(?:app)?\.com/api/(?:v\d\d?/)?webhooks/\d{15,22}/[\w-]{60,}+",
    ),
    TokenFormat("Docker token", ("dckr_",), r"dckr_[po]at_[\w-]{27,}+"),
    TokenFormat(
        "GitHub token",
        ("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"),
        r"gh[pousr]_[A-Za-z0-9]{20,}+|github_pat_\w{20,}+",
    ),
    TokenFormat(
        "GitLab token",
        ("glpat-", "gldt-", "glrt-", "glptt-", "glcbt-", "gloas-"),
        r"gl(?:pat|dt|rt|ptt|cbt|oas)-[\w-]{20,}+(?:\.[\w-]++){0,3}",
    ),
    TokenFormat("Google API key", ("AIza",), _START + r"AIza[\w-]{35,}+"),
    TokenFormat("Google client secret", ("GOCSPX-",), r"GOCSPX-[\w-]{28,}+"),
    TokenFormat(
        "Google OAuth token", ("ya29.",), r"ya29\.(?:[a-z]\.)?[\w-]{20,}+(?:\.[\w-]++){0,3}"
    ),
    TokenFormat("Google refresh token", ("1//0",), _START + r"1//0[\w-]{40,}+"),
    TokenFormat("Grafana API key", ("eyJrIjoi",), _START + r"eyJrIjoi[A-Za-z0-9+/]{70,}+={0,2}"),
    TokenFormat("Grafana Cloud token", ("glc_",), _START + r"glc_[A-Za-z0-9+/]{32,}+={0,2}"),
    TokenFormat("Grafana token", ("glsa_",), r"glsa_[A-Za-z0-9]{32}_[A-Fa-f0-9]{8}"),
    TokenFormat("Groq key", ("gsk_",), _START + r"gsk_[A-Za-z0-9]{48,}+"),
    TokenFormat("Hugging Face token", ("hf_",), _START + r"hf_[A-Za-z0-9]{34,}+"),
    TokenFormat("JWT", (".eyJ",), _START + r"eyJ[\w-]{10,2000}+\.eyJ[\w-]{8,}+(?:\.[\w-]++)?"),
    TokenFormat("Linear key", ("lin_api_", "lin_oauth_"), r"lin_(?:api|oauth)_[A-Za-z0-9]{40,}+"),
    TokenFormat(
        "Notion token",
        ("ntn_", "secret_"),
        r"ntn_[A-Za-z0-9]{40,}+|secret_[A-Za-z0-9]{43}(?![A-Za-z0-9])",
    ),
    TokenFormat("npm token", ("npm_",), r"npm_[A-Za-z0-9]{36,}+"),
    TokenFormat("Perplexity key", ("pplx-",), r"pplx-[A-Za-z0-9]{48,}+"),
    TokenFormat("PyPI token", ("pypi-AgE",), r"pypi-AgE[\w-]{50,}+"),
    TokenFormat("Replicate token", ("r8_",), _START + r"r8_[A-Za-z0-9]{37,}+"),
    TokenFormat("SendGrid key", ("SG.",), _START + r"SG\.[\w-]{20,24}+\.[\w-]{39,}+"),
    TokenFormat("Sentry token", ("sntry",), r"sntry(?:[uai]_[a-f0-9]{64,}+|s_eyJ[\w+/=]{40,}+)"),
    TokenFormat("Shopify token", ("shp",), r"shp(?:at|ca|pa|ss)_[A-Fa-f0-9]{32,}+"),
    TokenFormat("sk- token", ("sk-", "sk_live_"), r"(?<![\w-])sk(?:-|_live_)[\w-]{20,}+"),
    TokenFormat("Slack app token", ("xapp-",), r"xapp-\d-[\w-]{20,}+"),
    TokenFormat("Slack token", ("xox",), r"xox[abeprs]-[\w-]{20,}+"),
    TokenFormat(
        "Slack webhook",
        ("hooks.slack.com/",),
        r"hooks\.slack\.com/(?:services|workflows|triggers)/[A-Za-z0-9/]{40,}+",
    ),
    TokenFormat(
        "Stripe key",
        ("rk_live_", "k_test_"),
        _START + r"(?:rk_live|[rs]k_test)_[A-Za-z0-9]{20,}+",
    ),
    TokenFormat("Stripe webhook secret", ("whsec_",), r"whsec_[A-Za-z0-9+/]{24,}+={0,2}"),
    TokenFormat(
        "Supabase key",
        ("sbp_", "sb_secret_"),
        r"sbp_(?:oauth_|v0_)?[a-z0-9]{40,}+|sb_secret_[\w-]{30,}+",
    ),
    TokenFormat("Tailscale key", ("tskey-",), r"tskey-[a-z]{3,10}+-[A-Za-z0-9-]{24,}+"),
    TokenFormat("Telegram bot token", (":AA",), r"(?<!\d)\d{6,16}+:AA[\w-]{32,}+"),
    TokenFormat("Vault token", ("hvs.", "hvb.", "hvr."), _START + r"hv[sbr]\.[\w-]{24,}+"),
    TokenFormat("xAI key", ("xai-",), r"xai-[A-Za-z0-9]{40}\w*+"),
    # Last, so that a token in a header is called by its vendor's name.
    TokenFormat(
        "bearer token",
        ("earer ", "EARER "),
        r"(?<=[Bb]earer |BEARER )(?=[\w.-]{0,40}\d)[\w.~+/-]{24,}+=*",
    ),
)
_HINTS = {hint for token_format in FORMATS for hint in token_format.hints}
_HINTS_BEFORE = {hint for hint in _HINTS if hint.endswith(" ")}
_SHORTEST = 20
_PLACEHOLDERS = ("xxxxxxxx", "your-", "your_", "placeholder")


def find_tokens(text: str, path: str | None) -> Iterator[tuple[str, int, int]]:
    """Yield the kind, start and end of each token in `text`."""
    present = _hints_in(text)
    if not present:
        return
    for kind, hints, pattern in FORMATS:
        if present.isdisjoint(hints):
            continue
        for match in re.finditer(pattern, text, re.ASCII):
            if not _is_placeholder(match[0], path) and not _is_css_class(match[0]):
                yield kind, match.start(), match.end()


def _hints_in(text: str) -> set[str]:
    """Return the hints that the text holds, and so which formats are worth trying."""
    present = {hint for hint in _HINTS_BEFORE if hint in text}
    # It is faster to search only the words that are long enough to be a token. A very large text
    # is searched whole, because a list of its words would take too much memory.
    if len(text) <= limits.MIB:
        text = " ".join([word for word in text.split() if len(word) >= _SHORTEST])
    if text:
        present.update([hint for hint in _HINTS if hint in text])
    return present


def _is_placeholder(value: str, path: str | None) -> bool:
    lower = value.lower()
    if is_template(path) and "example" in lower:
        return True
    return any(word in lower for word in _PLACEHOLDERS)


def _is_css_class(value: str) -> bool:
    return re.fullmatch(r"[a-z]*+(?:-[a-z]*+){3,}", value) is not None
