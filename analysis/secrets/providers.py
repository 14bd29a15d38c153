"""Finds keys by the form that their provider gives them."""

import re
from collections.abc import Iterator
from functools import cache
from operator import itemgetter

from continuity.analysis.secrets.quoting import Span

_ALNUM, _HEX, _URL_SAFE, _BASE64 = "[A-Za-z0-9]", "[A-Fa-f0-9]", r"[\w-]", "[A-Za-z0-9+/=]"
# A name in snake case or with dashes can begin like a key.
_NOT_A_NAME = r"(?=[\w-]{0,80}[A-Z0-9])"


def _run(characters: str, least: int) -> str:
    return f"{characters}{{{least},}}+"


def _exactly(characters: str, count: int) -> str:
    return f"{characters}{{{count}}}(?!{_ALNUM})"


# The prefixes of a kind of key, and a pattern for the rest of it.
_KEYS = {
    "sk-": r"(?=[\w-]{0,80}[A-Z]|(?:[a-z0-9]{1,8}-){0,2}[a-z0-9]{24})[\w-]{20,}+",  # Anthropic, OpenAI and their like
    "eyJ": r"[\w-]{8,}+\.[\w-]{8,}+(?:\.[\w-]*+){0,3}",  # JSON web tokens
    "ZXlKaGJHY2lP ZXlKMGVYQWlP": _run(_BASE64, 40),  # the same, in base64
    "A3-": r"[A-Z0-9]{6}(?:-[A-Z0-9]{5,11}){4,5}",  # 1Password
    "ops_eyJ": _run(r"[\w+/=-]", 100),
    "p8e-": _run(_URL_SAFE, 32),  # Adobe
    "AGE-SECRET-KEY-1": _run("[A-Z0-9]", 50),
    "pat": rf"{_ALNUM}{{14}}\.{_HEX}{{64}}",  # Airtable
    "LTAI": _exactly(_ALNUM, 20),  # Alibaba
    "AKCp cmVmd": _run(_ALNUM, 56),  # Artifactory
    "ATATT3 ATCTT3": _run(r"[\w=-]", 100),  # Atlassian
    "sc_ ext_ scauth_ authress_": r"\w{5,30}\.\w{4,6}\.acc[_-][\w-]{10,32}\.[\w+/=-]{30,}+",  # Authress
    "AKIA ASIA ABIA ACCA": _exactly("[A-Z0-9]", 16),  # AWS
    "A3T": _exactly("[A-Z0-9]", 17),
    "ABSK bedrock-api-key-": _run(_BASE64, 100),
    "xkeysib- xsmtpsib-": _run(_URL_SAFE, 64),  # Brevo
    "4b1d": rf"(?={_ALNUM}{{0,37}}[G-Z]){_exactly(_ALNUM, 38)}",  # ClickHouse
    "CLOJARS_": _run(_ALNUM, 60),
    "v1.0-": rf"{_HEX}{{24}}-{_run(_HEX, 100)}",  # Cloudflare
    "dapi": rf"{_HEX}{{32}}(?:-\d)?",  # Databricks
    "dnkey-": _run(r"[\w=-]", 70),  # Defined Networking
    "dop_v1_ doo_v1_ dor_v1_": _run(_HEX, 64),  # DigitalOcean
    "discord.com/api/webhooks/ discordapp.com/api/webhooks/": r"\d{1,24}+/[\w-]{40,}+",
    "dckr_pat_ dckr_oat_": _run(_URL_SAFE, 24),  # Docker
    "dp.": r"(?:pt|st|ct|sa|scim|audit)\.(?:[\w-]{1,35}+\.)?[A-Za-z0-9]{40,}+",  # Doppler
    "sl.": r"(?:u\.)?[\w=-]{130,}+",  # Dropbox
    "duffel_test_ duffel_live_": _run(r"[\w=-]", 43),
    "dt0c01.": rf"{_ALNUM}{{24}}\.{_run(_ALNUM, 64)}",  # Dynatrace
    "EZAK EZTK": _exactly(_ALNUM, 54),  # EasyPost
    "EAAM EAAC": _run(_ALNUM, 100),  # Facebook
    "FLWSECK_TEST- FLWSECK-": _run(_URL_SAFE, 12),  # Flutterwave
    "fo1_": _run(_URL_SAFE, 43),  # Fly.io
    "fm1a_ fm1r_ fm2_": _run(_BASE64, 100),
    "fio-u-": _run(r"[\w=-]", 64),  # Frame.io
    "ghp_ gho_ ghu_ ghs_ ghr_": _run(_ALNUM, 30),  # GitHub
    "github_pat_": _run(r"\w", 22),
    "glpat- gldt- glft- glrt- glcbt- glptt- glimt- gloas- glsoat- glffct- glagent-": r"[\w-]{20,}+(?:\.\w++){0,2}",
    "GR1348941 GOCSPX-": _run(_URL_SAFE, 20),  # GitLab's runners, and Google
    "AIza": _run(_URL_SAFE, 35),
    "ya29.": _run(r"[\w.-]", 20),
    "eyJrIjoi glc_": _run(_BASE64, 32),  # Grafana
    "glsa_": rf"{_ALNUM}{{32}}_{_HEX}{{8}}",
    "gsk_ xai- pplx-": _run(_ALNUM, 40),  # Groq, xAI, Perplexity
    "pat. sat.": rf"[\w-]{{22}}\.{_ALNUM}{{24}}\.{_run(_ALNUM, 20)}",  # Harness
    "HRKU-": _run(_URL_SAFE, 36),  # Heroku
    "hf_ api_org_": _run(_ALNUM, 30),  # Hugging Face
    "ico-": _exactly(_ALNUM, 32),  # Infracost
    "s-s4t2ud- s-s4t2af-": _run(_HEX, 64),  # Intra42
    "lsv2_pt_ lsv2_sk_": _run(r"\w", 32),  # LangSmith
    "lin_api_": _run(_ALNUM, 40),  # Linear
    "key-": _exactly("[a-f0-9]", 32),  # Mailgun
    "NRAK- NRII- NRJS-": _run(_URL_SAFE, 19),  # New Relic
    "ntn_": _run(_ALNUM, 40),  # Notion
    "npm_ pnu_": _run(_ALNUM, 36),  # npm, Prefect
    "API-": _exactly("[A-Z0-9]", 26),  # Octopus Deploy
    "sha256~": _run(_URL_SAFE, 43),  # OpenShift
    "access-sandbox- access-development- access-production-": _exactly("[a-f0-9-]", 36),  # Plaid
    "pscale_tkn_ pscale_oauth_ pscale_pw_": _run(r"[\w=.-]", 32),  # PlanetScale
    "PMAK-": _run("[A-Fa-f0-9-]", 59),  # Postman
    "pul- shippo_live_ shippo_test_ rubygems_ sbp_": _run(_HEX, 40),  # Pulumi, Shippo, RubyGems, Supabase
    "pypi-Ag": _run(_URL_SAFE, 40),
    "rdme_": _run(_ALNUM, 70),  # ReadMe
    "r8_": _exactly(_ALNUM, 37),  # Replicate
    "tk-us-": _run(_URL_SAFE, 48),  # Scalingo
    "SG.": r"[\w-]{22}\.[\w-]{40,}+",  # SendGrid
    "sntrys_ sntryu_": _run(r"[\w+/=]", 60),  # Sentry
    "sm_aat_ sm_pat_ sm_sat_": _run(_ALNUM, 16),  # SettleMint
    "shpat_ shpca_ shppa_ shpss_": _run(_HEX, 32),  # Shopify
    "xox": r"(?:e\.xox)?[abeoprs]-\d[\w-]{10,}+",  # Slack
    "xapp-": r"\d-[\w-]{10,}+",
    "hooks.slack.com/": r"(?:services|workflows|triggers)/[\w/]{20,}+",
    "squ_ sqp_ sqa_": _run(_ALNUM, 40),  # Sonar
    "sgp_": rf"(?:\w{{5,16}}_)?{_run(_HEX, 40)}",  # Sourcegraph
    "sq0atp- sq0csp-": _run(_URL_SAFE, 22),  # Square
    "EAAA": r"(?![\w-]{0,56}AAAA)[\w-]{60}(?![\w+/=-])",
    "sk_ rk_": rf"(?:live|test|prod)_{_run(_ALNUM, 16)}",  # Stripe
    "whsec_": _run(_BASE64, 24),
    "sb_secret_ tskey- tfp_ tvly-": _NOT_A_NAME + _run(_URL_SAFE, 24),  # Supabase, Tailscale, Typeform, Tavily
    "webhook.office.com/webhookb2/": _run(r"[\w@/-]", 100),  # Teams
    " ".join("SK" + digit for digit in "0123456789abcdef"): _exactly("[a-f0-9]", 31),  # Twilio
    "hvs. hvb. hvr.": _NOT_A_NAME + _run(_URL_SAFE, 24),  # Vault
    "AQVN": r"[\w-]{35,38}(?![\w+/=-])",  # Yandex
}
# Keys whose telling part is not at their start: a pattern that finds that part quickly, and one for the whole.
_OTHER_KEYS = {
    r"Q~": r"[\w.~-]{3}\dQ~[\w.~-]{31,}+",  # Azure
    r":AA": r"(?<!\d)\d{8,12}+:AA[\w-]{32,}+",  # Telegram
    r"\.atlasv1\.": rf"{_ALNUM}{{14}}\.atlasv1\.[\w=-]{{60,}}+",  # Terraform
    r"-us\d": r"\b[a-f0-9]{32}-us\d{1,2}\b",  # Mailchimp
    r"_mmk": rf"\b{_ALNUM}{{6}}_{_ALNUM}{{29}}_mmk\b",  # MaxMind
    r"\.[\w-]{6}\.[\w-]{27}": r"(?<![\w-])[MNO][DTjz][\w-]{22,26}+\.[\w-]{6}\.[\w-]{27,}+",  # Discord
}
# A key starts a word. The letter of an escape, as in "\nsk-", does not belong to one.
_AT_WORD_START = r"(?:(?<![A-Za-z0-9_-]{0})|(?<=\\[nrt]{0}))"

_LONG_WORD = b"x" * 20
_AS_X = bytes(ord("x" if chr(code).isalnum() or chr(code) in "_-.+/=~:@\\" else " ") for code in range(256))
_APART = bytes.maketrans(b".+/=~:@\\", b" " * 8)


def provider_keys(text: str, narrow: bytes) -> Iterator[Span]:
    """`narrow` is the text in ASCII. Its long words say which prefixes to try, as there are too many to try all."""
    if not (long_words := _long_words(narrow)):
        return
    keys, sample = _keys_by_start(), long_words.decode()
    for start in keys.keys() & map(itemgetter(slice(3)), long_words.translate(_APART).split()):
        for prefix, pattern in keys[start]:
            if prefix in sample and re.search(pattern, sample):
                yield from (key.span() for key in re.finditer(pattern, text))
    for part, pattern in _other_keys():
        if part.search(sample):
            yield from (key.span() for key in re.finditer(pattern, text, re.ASCII))


def _long_words(narrow: bytes) -> bytes:
    """Each different one, once."""
    mask = narrow.translate(_AS_X) + b" "
    words, end = set(), 0
    while (start := mask.find(_LONG_WORD, end)) >= 0:
        end = mask.find(b" ", start)
        words.add(narrow[start:end])
    joined = b" ".join(words)
    return joined.replace(b"\\n", b" ").replace(b"\\r", b" ").replace(b"\\t", b" ") if b"\\" in joined else joined


@cache
def _other_keys() -> list[tuple[re.Pattern[str], str]]:
    return [(re.compile(part), pattern) for part, pattern in _OTHER_KEYS.items()]


@cache
def _keys_by_start() -> dict[bytes, list[tuple[str, str]]]:
    keys: dict[bytes, list[tuple[str, str]]] = {}
    for prefixes, rest in _KEYS.items():
        for prefix in prefixes.split():
            # The prefix comes first, and the look behind it second, so that the engine can skip from one to the next.
            literal = prefix.replace(".", r"\.")
            pattern = "(?a)" + literal + _AT_WORD_START.format(literal) + rest
            keys.setdefault(prefix.encode().translate(_APART).split()[0][:3], []).append((prefix, pattern))
    return keys
