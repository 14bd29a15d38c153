"""What a name says of its value."""

import re
from collections.abc import Callable
from functools import lru_cache

from continuity.analysis.secrets.values import JUDGED, is_like_password, is_password, is_random, is_token

Test = Callable[[str], bool]

# An option that takes no value, though it speaks of a secret.
SWITCH = r"--?(?:no|ask|prompt|with|use|show|reset|skip)-"

# Each reads one lower-cased word of a name.
_PASSWORD = (
    r".*(?:passwor[dt]|passwd|passphrase)|(?:db|pg|ssh|store|key|require|smtp|admin|root|user|bind)(?:pass|pwd?)"
)
_TOKEN = r".*(?:secret|token)|(?:api|access|secret|private|priv|account|auth|master|app|license)key|masterauth"
_SECRET_KEY = (
    r"api|access|secret|private|priv|account|signing|encryption|master|auth|app|application|client|service|license"
    r"|licence|subscription|shared|preshared|hmac|jwt|aes|admin|deploy|webhook|db|database|tls|ssl|consumer|role"
)
# Services whose keys have no prefix, so that gitleaks too knows them only by name.
_VENDOR = (
    r"adafruit|adobe|airtable|algolia|asana|atlassian|azure|beamer|bitbucket|bittrex|cloudflare|codecov|cohere|coinbase"
    r"|confluent|contentful|datadog|discord|dropbox|etsy|facebook|fastly|finicity|finnhub|flickr|freshbooks|gitter"
    r"|gocardless|heroku|hubspot|intercom|jfrog|kraken|kucoin|launchdarkly|linkedin|looker|mailchimp|mailgun|mapbox"
    r"|mattermost|messagebird|netlify|newrelic|relic|nytimes|okta|openai|plaid|rapidapi|sendbird|sendgrid|sentry|snyk"
    r"|squarespace|stripe|sumo|travis|twilio|twitch|twitter|typeform|yandex|zendesk"
)
_OTHER_KEY = (
    r"public|pub|publishable|primary|foreign|cache|sort|partition|hash|row|object|storage|idempotency|host|site|gpg"
    r"|registry|reg|config|meta|metadata|index|lookup|group|routing|translation|issue|project|query|state|s3|3|socket"
)
_OTHER_TOKEN = r"page|next|continuation|pagination|cancel|cancellation|sync|public|bos|eos|pad|unk|sep|cls|mask"
_OTHER_PASS = (
    r"n|num|nb|no|count|total|tests?|first|second|third|last|next|final|single|one|two|multi|render|forward|backward"
    r"|low|high|band|by|is|did|should|must|will|can|all|pct|percent|proxy|fastcgi|uwsgi|grpc|compiler|per"
)
# After the telling word: which of several secrets this is.
_WHICH = (
    r"\d+|prod|production|dev|development|test|testing|stage|staging|qa|uat|local|live|old|new|prev|previous|backup"
    r"|ro|rw|readonly|admin|root|primary|secondary|replica|value|plain|plaintext|raw|base|b|v|confirm|confirmation"
    r"|salt"
)
# After the telling word: something about the secret, and not the secret.
_ABOUT = (
    r"(?:file|filename|path|dir|url|uri|endpoint|name|id|arn|ref|env|var|min|max|len|length|size|count|limit|type|kind"
    r"|format|field|label|prompt|hint|help|message|msg|error|policy|pattern|regex|re|rule|hash|hasher|digest|sha"
    r"|fingerprint|checksum|algorithm|alg|method|mode|header|prefix|suffix|expiry|expire|expiration|ttl|timeout|at"
    r"|time|date|age|version|enabled|required|provider|class|command|cmd|helper|stdin|char|index|usage|budget|address"
    r"|host|domain|user|username|email|scope|issuer|audience|public|pub|source|location|template|selector|encoding"
    r"|hashing|encryption|cipher|scheme)s?"
)


@lru_cache(maxsize=4096)
def test_for(name: str) -> Test | None:
    """The test that a value of this name must pass to count as a secret, or None if the name does not suggest one."""
    words = [word.lower() for word in re.findall(r"[A-Z]?[a-z]++|[A-Z]+(?![a-z])|\d++", name)]
    for index in reversed(range(len(words))):
        test = _test_for_word(words[index], words[index - 1] if index else "", name.isupper())
        suffix = words[index + 1 :]
        if not test:
            continue
        if words[:2] == ["public", "key"] or any(re.fullmatch(_ABOUT, word) for word in suffix):
            return None
        if all(re.fullmatch(_WHICH, word) for word in suffix):
            return test
        # Any other ending may well name something else, as in `token.content`, `pass_fds` and `auth_test.go`.
        if words[index] in ("auth", "pat") or words[index] not in name.lower().rpartition(".")[2]:
            return None
        if words[index].endswith(("password", "passwd", "passphrase")) or (name.isupper() and test is is_password):
            return is_like_password
        return is_random if name.isupper() or words[index].endswith("secret") else _is_opaque
    return None


def _test_for_word(word: str, before: str, in_capitals: bool) -> Test | None:
    if re.fullmatch(_PASSWORD, word):
        return None if word == "nopasswd" else is_password
    if word in ("pass", "pwd", "pw"):
        return None if re.fullmatch(_OTHER_PASS, before) else is_password if before else is_like_password
    if word == "psk" or (word == "auth" and before and in_capitals):
        return is_like_password
    if re.fullmatch(_TOKEN, word):
        is_other = word.endswith("token") and re.fullmatch(_OTHER_TOKEN, word.removesuffix("token") or before)
        return None if is_other else is_token
    if word in ("key", "keys") and before and not re.fullmatch(_OTHER_KEY, before):
        if re.fullmatch(_SECRET_KEY, before):
            return is_token
        return is_random if in_capitals or re.fullmatch(_VENDOR, before) else _is_long_key
    if word == "pat" and before:  # a personal access token, or a pattern
        return _is_opaque
    if word in ("credential", "credentials", "creds", "auth", "secrets", "passwords"):
        return is_token if in_capitals and word != "auth" else _is_opaque
    return None


def _is_opaque(value: str) -> bool:
    return bool(re.fullmatch(r"[\w+/=.:-]{12,}", value[:JUDGED])) and is_random(value)


def _is_long_key(value: str) -> bool:
    """Any table has keys, and many are digests or UUIDs."""
    return bool(re.fullmatch(r"(?=.*[a-z])(?=.*[A-Z])[\w+/=-]{20,}", value[:JUDGED])) and is_random(value)
