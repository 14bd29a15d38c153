"""Secrets for tests, put together at run time so that no file looks as if it held a real one."""

import base64
import html
import json
import random
import string
import textwrap
import urllib.parse


def noise(length, alphabet=string.ascii_letters + string.digits):
    return "7" + "".join(random.Random(length).choices(alphabet, k=length - 1))


def key_block(kind="RSA", line_end="\n"):
    edge = "-----{} " + kind + " PRIVATE " + "KEY-----"
    return line_end.join([edge.format("BEGIN"), noise(64), noise(65)[:64], noise(22) + "==", edge.format("END")])


KEYS = {
    "anthropic": "sk-" + "ant-api03-" + noise(93) + "AA",
    "openai": "sk-" + "proj-" + noise(120),
    "openrouter": "sk-" + "or-v1-" + noise(64, "0123456789abcdef"),
    "github": "gh" + "p_" + noise(36),
    "github fine-grained": "github_" + "pat_" + noise(22) + "_" + noise(59),
    "gitlab": "gl" + "pat-" + noise(20),
    "slack": "xo" + "xb-" + noise(12, string.digits) + "-" + noise(24),
    "aws": "AK" + "IA" + noise(16, string.ascii_uppercase),
    "google": "AI" + "za" + noise(35),
    "stripe": "sk" + "_live_" + noise(25),
    "hugging face": "hf" + "_" + noise(34),
    "npm": "npm" + "_" + noise(37),
    "jwt": "ey" + "J" + noise(30) + ".ey" + "J" + noise(80) + "." + noise(43),
}


# Generated secrets. A shape is a function from a source of chance to a text, and the secret as that text spells it.

ALNUM = string.ascii_letters + string.digits
HEX = "0123456789abcdef"
URL_SAFE = ALNUM + "-_"
PASSWORD_ALPHABETS = [
    ALNUM + string.punctuation,
    string.ascii_letters + string.punctuation,
    ALNUM + "!@#$%^&*()",
    ALNUM + "()[]{}<>.,;/$",
    ALNUM,
]


def drawn(chance, alphabet, least, most=None):
    return "".join(chance.choices(alphabet, k=chance.randint(least, most or least)))


def password(chance):
    return drawn(chance, chance.choice(PASSWORD_ALPHABETS), 8, 40)


WORDS = ["autumn", "falcon", "letmein", "orchid", "qwerty", "admin", "sunshine", "blue", "secure", "passw"]
ORDERS = ["wd", "wds", "wsd", "swd", "dws", "wdss", "swds", "wswd", "wwds", "dsw", "l", "ls", "lds"]


def chosen_password(chance):
    """As people make them: words, digits and symbols in some order, or a word in leetspeak."""

    def word():
        return chance.choice([str, str.title, str.title])(chance.choice(WORDS))

    parts = {
        "w": word,
        "l": lambda: (word() + "Horse").translate(str.maketrans("aeios", chance.choice(["@310$", "43!05", "a3i0s"]))),
        "d": lambda: chance.choice(["1", "7", "42", "123", "1987", "2031"]),
        "s": lambda: chance.choice("!!!@@##$$%^&*()?_-+="),
    }
    made = "".join(parts[part]() for part in chance.choice(ORDERS))
    return made if len(made) >= 8 else chosen_password(chance)


def base64_text(chance, least=9, most=33):
    return base64.b64encode(chance.randbytes(chance.randint(least, most))).decode()


def token(chance):
    return chance.choice([drawn(chance, HEX, 32, 64), drawn(chance, URL_SAFE, 20, 64), base64_text(chance, 18, 48)])


def in_json(text):
    return json.dumps(text)[1:-1]


def in_single_quotes(text):
    return text.replace("'", "'\\''")


def shape(*forms, value=password, spelled=str):
    """Each form is a text with § in the place of the secret."""

    def make(chance):
        secret = spelled(value(chance))
        return chance.choice(forms).replace("§", secret), secret

    return make


def as_json(*shapes):
    def make(chance):
        text, secret = chance.choice(shapes)(chance)
        return json.dumps({"output": text, "code": 0}, separators=chance.choice([None, (",", ":")])), in_json(secret)

    return make


MARGINS = ["{:6}\t", "{:6}→", "{}\t", "{}:", "keys/id_rsa-{}-", "+", "-", "# ", "// ", "> ", " * ", "web-1  | "]


def printed_key(part):
    def make(chance):
        body = textwrap.wrap(base64_text(chance, 300, 500), chance.choice([64, 70]))
        first, *_, last = key_block(chance.choice(["RSA", "EC", "OPENSSH"])).split("\n")
        lines = {
            "whole": [first, *body, last],
            "head": [first, *body[: chance.randint(1, len(body))]],
            "tail": [*body[-chance.randint(2, len(body)) :], last],
            "putty": [f"Private-Lines: {len(body)}", *body],
        }[part]
        margin = chance.choice(MARGINS)
        text = "\n".join(margin.format(number) + line for number, line in enumerate(lines, 7))
        return f"$ show\n{text}\n$ ls", "\n".join(line for line in lines if line in body)

    return make


PROVIDER_FORMS = [
    *((prefix, ALNUM, 36) for prefix in ("ghp_", "ghs_", "npm_", "pnu_")),
    *((prefix, URL_SAFE, 20) for prefix in ("glpat-", "gldt-", "glrt-", "GR1348941")),
    *((prefix, HEX, 32) for prefix in ("dapi", "shpat_", "shpss_", "SK", "key-")),
    *((prefix, HEX, 64) for prefix in ("dop_v1_", "sntryu_", "xkeysib-")),
    *((prefix, ALNUM, 48) for prefix in ("pplx-", "dp.pt.", "lin_api_", "ntn_", "sk_live_", "gsk_")),
    *((prefix, URL_SAFE, 43) for prefix in ("sha256~", "fo1_", "sq0csp-", "pscale_tkn_", "sk-proj-")),
    *((prefix, ALNUM + "+/", 120) for prefix in ("glc_", "fm2_", "ABSK", "whsec_", "ops_eyJ")),
    *((prefix, URL_SAFE, 186) for prefix in ("ATATT3", "hvs.", "sl.")),
    ("AGE-SECRET-KEY-1", string.ascii_uppercase + string.digits, 58),
    ("123456789:AA", URL_SAFE, 33),
    ("abc8Q~", URL_SAFE, 34),
    ("LTAI", ALNUM, 20),
]


def provider_key(chance):
    prefix, alphabet, length = chance.choice(PROVIDER_FORMS)
    secret = drawn(chance, alphabet, length)
    return chance.choice(["use § now", '["§"]', "§", "one\\n§"]).replace("§", prefix + secret), secret


_ENV = shape("HOST=db\nDB_PASSWORD=§\nPORT=1\n", "DB_PASSWORD=§", "SMTP_PASS=§ # mail", "JWT_SECRET=§\n")
_JSON = shape('{"user": "ann", "password": "§"}', '{"dbPassword":"§","port":1}', spelled=in_json)
_OPTION = shape(
    "mysql -u root -p§ shop",
    "curl -s -u ann:§ https://example.test",
    "curl --user ann:§ https://example.test",
    "sshpass -p § ssh -p 22 ann@host",
    "docker login -u ann -p § registry.test",
    "redis-cli -h cache -a § ping",
    "mongosh -u ann -p § shop",
    "sqlcmd -S db -U sa -P §",
    "tool --password § --verbose",
    "tool --password=§",
    "openssl rsa -in a.pem -passin pass:§",
    "htpasswd -b users ann §",
    "aws configure set aws_secret_access_key §",
)
SHAPES = {
    ".env, bare": _ENV,
    ".env, in double quotes": shape('DB_PASSWORD="§"\n', 'export DB_PASSWORD="§" && make', spelled=in_json),
    ".env, in single quotes": shape("DB_PASSWORD='§'\n", "export DB_PASSWORD='§'; make", spelled=in_single_quotes),
    ".env, in quotes with no escapes": shape("DB_PASSWORD='§'\n", 'DB_PASSWORD="§"\n'),
    "export, inline, docker -e": shape("export DB_PASSWORD=§", "PGPASSWORD=§ psql", "docker run -e DB_PASSWORD=§ db"),
    "a quoted NAME=value": shape('docker run -e "DB_PASSWORD=§" db', '  - "DB_PASSWORD=§"\n', spelled=in_json),
    "YAML and compose": shape(
        "db:\n  password: §\n  port: 1",
        "    - DB_PASSWORD=§\n",
        "    POSTGRES_PASSWORD: §\n",
        "- name: DB_PASSWORD\n  value: §\n",
    ),
    "YAML, in quotes": shape("password: '§'\n", spelled=lambda text: text.replace("'", "''")),
    "JSON": _JSON,
    "escaped JSON": as_json(_JSON, _ENV, _OPTION, as_json(_JSON)),
    "TOML and code": shape('password = "§"\n', 'connect(password="§", user=ann)', spelled=in_json),
    "INI and properties": shape("[db]\npassword = §\n", "spring.datasource.password=§\n", "password=§"),
    "XML": shape(
        "<password>§</password>",
        '<db user="ann" password="§"/>',
        '<add key="DbPassword" value="§" />',
        '<entry key="mail.password">§</entry>',
        "<password>\n    §\n</password>",
        spelled=html.escape,
    ),
    "connection string": shape(
        "Server=db;User Id=sa;Password=§;Database=shop", "Uid=sa;Pwd=§;", "host=db password=§ port=1"
    ),
    "line numbers, grep, diff": shape(
        "    12\tDB_PASSWORD=§\n",
        "    12→  password: §\n",
        "./.env:3:DB_PASSWORD=§\n",
        "+password = §\n",
        "-DB_PASSWORD=§",
    ),
    "name with a suffix": shape("DB_PASSWORD_PROD=§", "DB_PASSWORD_BILLING=§", "passwordProd: §", "SECRET_KEY_OLD=§"),
    "chosen password": shape(
        "DB_PASSWORD=§\n",
        "PGPASSWORD=§ psql",
        "db:\n  password: §\n",
        "password = §\n",
        "app.mail.password=§",
        "https://example.test/in?user=ann&password=§&next=1",
        "postgres://app:§@db/shop",
        '{"password": "§"}',
        "tool --password § -v",
        "mysql -p§ shop",
        value=chosen_password,
    ),
    "chosen password, name with a suffix": shape(
        "DB_PASSWORD_ASIA=§\n", 'password_ldap = "§"', "mailPasswordShop: §\n", "pass: '§',", value=chosen_password
    ),
    "short token, name with a suffix": shape(
        "API_KEY_MAPS=§",
        "NPM_TOKEN_DEPLOY=§",
        'api_key_search = "§"',
        "token_billing: §",
        value=lambda chance: drawn(chance, chance.choice([ALNUM, string.ascii_lowercase + string.digits]), 16),
    ),
    "named token": shape(
        "API_KEY_2=§", "GITHUB_TOKEN_RO=§", "STRIPE_KEY=§", "CLOUD_CREDENTIALS=§", "_auth=§", '"auth": "§"', value=token
    ),
    "vendor's key": shape('okta_key = "§"', "zendesk_key: §", "twitchKey: '§',", "AZURE_DEVOPS_PAT=§", value=token),
    "keyword forms of code": shape(
        'if (given.password == "§") {',
        'assert pwd_of(ann).password != "§"',
        'static char db_password[64] = "§";',
        '#define WIFI_PASSWORD "§"',
        '    keyPassword "§"',
        'db_password <- "§"',
        'const p = env.SMTP_PASSWORD ?? "§";',
        'get(url, auth=("bob", "§"))',
        'new NetworkCredential(user, "§")',
        'imap.login("bob", "§")',
        spelled=in_json,
    ),
    "value apart from its name": shape(
        '{\n  "password":\n    "§"\n}',
        'DB_PASSWORD = (\n    "§"\n)',
        '[{"ParameterKey": "MasterPassword", "ParameterValue": "§"}]',
        'variable "admin_password" {\n  type    = string\n  default = "§"\n}',
        spelled=in_json,
    ),
    "in colour": shape("\x1b[1;31mSMTP_PASSWORD\x1b[0m\x1b[K=§\n", "\x1b[36mpassword\x1b[0m: \x1b[32m§\x1b[0m\n"),
    "URL, base64": shape("postgres://app:§@db/shop", "amqp://app:§@mq.example.test:5672", value=base64_text),
    "URL, symbols": shape("postgres://app:§@db:5432/shop", "smtp://me@example.test:§@mail:587", "redis://:§@cache"),
    "URL, digits first": shape(
        "postgres://app:§@db/shop", value=lambda chance: drawn(chance, string.digits, 1, 5) + base64_text(chance)
    ),
    "URL, token alone": shape("https://§@example.test/a.git", value=lambda chance: drawn(chance, ALNUM, 20, 52)),
    "signed URL": shape(
        "https://example.test/a?X-Amz-Expires=60&X-Amz-Signature=§",
        "https://example.test/a?sv=2031-01-01&sig=§&sp=r",
        value=token,
        spelled=urllib.parse.quote_plus,
    ),
    "Authorization": shape(
        *(f"Authorization: {scheme}§" for scheme in ("", "Bot ", "ApiKey ", "Negotiate ", "NTLM ", "SSWS ", "Basic ")),
        "curl -H 'Proxy-Authorization: OAuth §' example.test",
        '{"Authorization": "Splunk §"}',
        'Authorization: Digest username="ann", realm="shop", uri="/", response="§"',
        "Authorization: AWS4-HMAC-SHA256 Credential=a/b, SignedHeaders=host;x-amz-date, Signature=§",
        value=token,
    ),
    "header set in code": shape(
        'h.Add("X-Auth-Token", "§")',
        'headers["Authorization"] = "Bearer " + "§"',
        value=lambda chance: drawn(chance, URL_SAFE, 20, 64),
    ),
    "cookie": shape(
        "Cookie: theme=dark; sessionid=§", "Set-Cookie: sid=§; Path=/; HttpOnly", "curl -b 'app=§' host", value=token
    ),
    "command's argument": _OPTION,
    "command's argument, in quotes": shape(
        "mysql -p'§' shop",
        "curl -u 'ann:§' host",
        "sshpass -p '§' ssh host",
        "tool --password '§'",
        spelled=in_single_quotes,
    ),
    "command's argument, by its place": shape(
        "sqlplus -s hr/§@prod",
        "jdbc:oracle:thin:hr/§@//db:1521/prod",
        "redis-cli -h cache AUTH §",
        "net user ann § /add",
        "vault login §",
        "gh secret set MAIL -R a/b --body §",
        "git config --global sendemail.smtpPass §",
        "$p = ConvertTo-SecureString '§' -AsPlainText",
        value=lambda chance: chance.choice([chosen_password(chance), drawn(chance, ALNUM + "!#$%*_", 12, 32)]),
    ),
    "list of words, as text": shape(
        '["mysql", "--password", "§"]', '["mysql", "-p§"]', '["redis-cli","-a","§"]', spelled=in_json
    ),
    "SQL": shape(
        "CREATE ROLE ann LOGIN PASSWORD '§';",
        "alter user ann with password '§';",
        "CREATE USER 'ann'@'%' IDENTIFIED BY '§';",
        spelled=lambda text: text.replace("'", "''"),
    ),
    ".netrc": shape("machine example.test login ann password §", "machine example.test\n  login ann\n  password §\n"),
    "PEM key with a margin": printed_key("whole"),
    "PEM key, head only": printed_key("head"),
    "PEM key, tail only": printed_key("tail"),
    "PuTTY key": printed_key("putty"),
    "provider's prefix": provider_key,
}


def survives(text, secret, scrubbed):
    """Say whether any character of the secret is left: the markers must stand for all the places that it filled."""
    kept = scrubbed.split("[redacted]")
    if len(kept) == 1:
        return True
    start = text.rindex(secret.split("\n")[0])
    end = text.rindex(secret.split("\n")[-1]) + len(secret.split("\n")[-1])
    between = "".join(kept[1:-1])
    return len(kept[0]) > start or len(kept[-1]) > len(text) - end or (len(kept) > 2 and between in secret)


def survivors(make, scrub, count, seed=0):
    """The texts, of so many of a shape, that keep some of their secret."""
    chance = random.Random(seed)
    made = (make(chance) for _ in range(count))
    return [text for text, secret in made if survives(text, secret, scrub(text))]
