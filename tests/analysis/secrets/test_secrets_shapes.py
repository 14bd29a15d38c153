"""Secrets of each shape go whole, and what only resembles them stays."""

import json
import random

import pytest

from continuity.analysis.secrets import scrub, scrub_tool_text
from tests.made_up_secrets import SHAPES, key_block, noise, survives, survivors

WORD = "hunter" + "22"


@pytest.mark.parametrize("shape", SHAPES)
def test_under_one_in_two_hundred_generated_secrets_leaves_a_character(shape):
    left = survivors(SHAPES[shape], scrub, 2000)
    assert len(left) < 10, left


@pytest.mark.parametrize(
    ("scrubbed", "expected"),
    [("a=xyz;", True), ("a=x[redacted];", True), ("a=[redacted]z;", True), ("a=[redacted];", False)],
)
def test_one_character_left_counts_as_survival(scrubbed, expected):
    assert survives("a=xyz;", "xyz", scrubbed) is expected


@pytest.mark.parametrize("shape", SHAPES)
def test_a_generated_text_is_scrubbed_once_and_for_all_and_stays_json(shape):
    chance = random.Random(1)
    for _ in range(100):
        text, _ = SHAPES[shape](chance)
        assert scrub(scrub(text)) == scrub(text)
        assert json.loads(scrub(json.dumps({"a": [text, 1], "b": text})))["a"][1] == 1


@pytest.mark.parametrize(
    "around",
    [
        "DB_PASSWORD_PROD=§\nPORT=1",
        "passwordProd: §",
        "ENV DB_PASSWORD §",
        "requirepass §",
        "DB_PASSWORD: ${DB_PASSWORD:-§}",
        "password: |\n  §\nport: 1",
        "password: str = '§'",
        "define('DB_PASSWORD', '§');",
        'user.setPassword("§");',
        '{"name": "DB_PASSWORD", "value": "§"}',
        "<db:password><![CDATA[§]]></db:password>",
        "Set `DB_PASSWORD=§` first.",
        "curl -d 'user=ann&password=§' host",
        "jdbc:mysql://db/shop?user=ann&password=§&ssl=true",
        "(see DB_PASSWORD=§)",
        "'A=1\\nDB_PASSWORD=§\\nPORT=1'",
        "app:§@tcp(db:3306)/shop",
        "https://ann:§@registry.test/@scope/name",
        "db:5432:shop:ann:§",
        "mysqldump -h db \\\n  -u root -p§ shop",
        "docker exec db mysql -uroot -p§ -e 'select 1'",
        "curl -sSu ann:§ host",
        "az login -u ann -p §",
        "ldapsearch -x -D cn=admin -w § -b dc=test",
        "smbclient //host/share -U ann%§",
        "ssh-keygen -t ed25519 -N '§' -f id",
        "keytool -list -storepass §",
        "htpasswd -nbB ann §",
        "rabbitmqctl add_user ann §",
        "echo § | docker login -u ann --password-stdin",
        "echo 'ann:§' | chpasswd",
        "echo '§' | sudo -S true",
        "CREATE USER ann IDENTIFIED BY §; COMMIT",
        "SET PASSWORD FOR 'ann'@'%' = '§';",
        "db:\n  password:\n    §\n  port: 1",
        "--parameters ParameterKey=AdminPassword,ParameterValue=§ --region x",
        "redis-cli AUTH ann §",
        "sqlplus hr/§ as sysdba",
        "Account(user=ann, password=§)",
        "MAIL_PASSWORD    §\nPORT    25",
        '{"out": "\\u001b[31mpassword\\u001b[0m: §\\n"}',
        '<input name="a" password="§">Sign in</input>',
    ],
)
def test_a_password_that_a_person_chose_goes_and_nothing_else(around):
    assert scrub(around.replace("§", WORD)) == around.replace("§", "[redacted]")


@pytest.mark.parametrize(
    "text",
    [
        "n_pass=12 n_fail=0",
        "conn = connect(password=pw1, user=u)",
        "connect(\n    password=pw1,\n)",
        "self.password = value",
        "class A{run(){return f({password:e,strength:t}),t.lastToken=r,g(t)}}",
        "FLAG_PRIVKEY = (1<<21),\n  PrivateKeyInfo *p8inf);\nmy $pwd = $ftp->pwd;",
        "PASSWORD_FILE=/run/secrets/db password_min_length=12 TOKEN_URL=https://example.test/token",
        "token_count=123456789 SECRET_NAME=prod-db-2031 password_hash: 5f4dcc3b5aa765d61d83",
        f"PUBLIC_KEY={noise(40)} cache_key: {noise(40)}",
        "mkdir -p a/b && ssh -p 22 host && docker run -p 80:80 -u 1000:1000 nginx",
        "docker run --name mysql -p3306:3306 mysql && mysql -u root -p shop",
        "docker exec mongo mkdir -p backups",
        'mysql -p"$DB_PASSWORD" && curl -u "$USER:$TOKEN" host',
        "docker login --password-stdin registry.test",
        "--- PASS: TestLogin2/empty_name (0.00s)",
        "auth/token_test.go:236:func TestToken(t *testing.T) {",
        "headers.authorization = `Bearer ${auth.token}`",
        "Authorization: Bearer <token>. Authorization is required, and authorization failed twice.",
        "Cookie: theme=dark; lang=en-GB",
        "token = secrets.token_hex(LENGTH // 2)\napi(token=token).whoami()",
        "password = re.compile(r'[a-z]+')\npassword: Optional[str] = None",
        "password: {{ vault_password }}\nPASSWORD=$(cat file)",
        "https://example.test:8443/a.git@main http://localhost:3000/users?mail=ann@example.test",
        '<a href="next.html" accesskey="n">Next</a>, <a href="up.html" accesskey="2">Up</a>',
        "DEPLOY_KEY=~/.ssh/deploy_2031 SIGNING_KEY=signing-2031.pem AZURE_CREDENTIALS=conf/sp-0042.json",
        "password_updated: 2031-05-06T07:08:09Z\nPASSWORD_ROUNDS=12000000\nPASSWORD_STORE=pbkdf2-hmac-sha512",
        "AUTH_ZONE=ap-south-2 AUTH_BUILD=9c1d8e7b3f2a AUTH_CONTAINER=quay.io/shop/auth:4.5",
        '"basic-auth": "2.1.0-rc.3", "csrf-token": "~1.12.4"\nkeyring-password==3.4.1',
        "const DRAFT_KEY = 'editor-draft-v3'; QUEUE_KEY=mail:7d6c9f8e",
        "yarn test login -p 4000 && less /var/log/mysql -pattern",
        "  DB_PASSWORD=\n  DB_PORT=5432",
        "self._passphrase = passphrase\n    private_key: ed448.Ed448PrivateKey\n",
        "GUEST_PASSWORD=no\nann ALL=NOPASSWD: ALL",
        "DB_PASSWORD=getpass()\nDB_PASSWORD=settings.DATABASE\nDB_PASSWORD=$DB_PASS2\nDB_PASSWORD=ROOT_PASSWORD",
        "connect(password=password2, token=new_token1)\ntoken = sha256(\n    seed\n)",
        "if not password:\n    continue\nif (typeof password === 'object') {",
        "void load(const char *path,\n    RSA_PRIVATE_KEY *out2048);",
        "print('Wrong password ' + name + '!')\nPWD=/build2",
        "DB_PASSWORD=[redacted] password: [forgotten], x://u:[forgotten]@h mysql -p[redacted]",
    ],
)
def test_what_only_resembles_a_secret_stays(text):
    assert scrub(text) == text


@pytest.mark.parametrize(
    "secret",
    [
        "Summer2031!",
        "$ecret123",
        "(Winter2031)",
        "Hello[World]1",
        "P@ssw0rd",
        "Otter$77",
        "&Otter77",
        "Otter77]",
        "$otter7",
    ],
)
@pytest.mark.parametrize("name", ["DB_PASSWORD=", "password: "])
def test_a_password_goes_though_it_begins_like_code(name, secret):
    assert scrub(name + secret) == name + "[redacted]"


@pytest.mark.parametrize("secret", ["TopSecret", "letmepass", "Otter(77)", "Big.Otter", "your-otter-77"])
def test_after_a_name_in_capitals_only_a_reference_or_a_call_stays(secret):
    assert scrub(f"MAIL_PASSWORD={secret}\n") == "MAIL_PASSWORD=[redacted]\n"


@pytest.mark.parametrize("shape", SHAPES)
def test_a_secret_goes_from_the_middle_of_a_long_text(shape):
    text, _ = SHAPES[shape](random.Random(2))
    filler = "\n" + "and so on\n" * 300
    assert scrub(filler + text + filler) == filler + scrub(text + "\n") + filler[1:]


def test_a_number_in_json_gives_way_to_a_string():
    assert json.loads(scrub('{"password": 48151623, "id": 7}')) == {"password": "[redacted]", "id": 7}


def test_the_mark_of_forgotten_text_stays_inside_a_secret():
    assert scrub(f"DB_PASSWORD={noise(9)}[forgotten]{noise(12)}") == "DB_PASSWORD=[redacted][forgotten][redacted]"


def test_one_end_of_a_key_goes_when_its_lines_are_joined_by_spaces():
    assert scrub("KEY " + " ".join(key_block().split("\n")[:4])) == "KEY [redacted]"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("to <private> failed\nFATAL", "to <private> failed\nFATAL"),
        ("a <private>b</private> c", "a [redacted] c"),
        ("<private> a\nb <private>c</private> d <private>", "<private> a\nb [redacted] d <private>"),
        ("a <private>b <private>c</private> d</private> e", "a [redacted] e"),
    ],
)
def test_in_a_tools_text_only_a_closed_pair_hides(text, expected):
    assert scrub_tool_text(text) == expected
