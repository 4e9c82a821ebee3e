import pytest

from gptstudio.secrets.policy import Secrecy, find_secrets, names_a_secret, secrecy, secret_values

KEY = "Zq81Xw47Lm20"
EVERYDAY_NAMES = """
    password dbPassword GITHUB_TOKEN api-key APIKey apikey client_secret DB_PASS DB_PW MYSQL_PWD PGPASSWORD STRIPE_KEY
    GH_PAT API_KEY_PROD SECRET_KEY_BASE OPENAI_API_KEY_2 Authorization Set-Cookie SLACK_WEBHOOK_URL FB_PAGE_TOKEN
    DB_PASSWORD_READONLY PASSWORD_DB PRIVKEY STOREPASS MAILPASS MNEMONIC seedPhrase
"""
OTHER_NAMES = """
    key sort_key CACHE_KEY keyword max_tokens password_env token_file TOKEN_URL secretary bypass author PWD OLDPWD PATH
    page_token NextToken continuationToken AWS_REGION pass_rate session_id from_token TOKEN_EXPIRY mnemonic
"""


@pytest.mark.parametrize("name", EVERYDAY_NAMES.split())
def test_an_everyday_name_makes_any_value_secret(name):
    assert names_a_secret(name)
    assert secrecy(name, "sunshine") is Secrecy.SECRET


@pytest.mark.parametrize("name", OTHER_NAMES.split())
def test_a_name_that_only_resembles_a_secrets_masks_nothing(name):
    assert not names_a_secret(name)
    assert not list(secret_values([(name, "sunshine")]))


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [
        ("TOKEN_FOR_BOB", KEY, Secrecy.SECRET),
        ("stripe_key", KEY, Secrecy.SECRET),
        ("DB_PASSWORD", "/slash/first", Secrecy.SECRET),
        ("ANYTHING", "postgres://me:pw@db/shop", Secrecy.SECRET),
        ("key", KEY, Secrecy.IN_DOUBT),
        ("BUILD", KEY, Secrecy.IN_DOUBT),
        ("token_symbol", "ETH", Secrecy.IN_DOUBT),
        ("page_token", KEY, Secrecy.PLAIN),
        ("cacheKey", KEY, Secrecy.PLAIN),
        ("MAX_OUTPUT_TOKENS", "100000", Secrecy.PLAIN),
        ("SSH_KEY", "~/.ssh/id_ed25519", Secrecy.PLAIN),
        ("TLS_PRIVATE_KEY", "certs/site.pem", Secrecy.PLAIN),
        ("S3_KEY", "reports/2024/q1.csv", Secrecy.PLAIN),
        ("USE_TOKEN", "true", Secrecy.PLAIN),
        ("API_KEY", "${OTHER}", Secrecy.PLAIN),
    ],
)
def test_the_value_settles_what_the_name_leaves_open(name, value, expected):
    assert secrecy(name, value) is expected


@pytest.mark.parametrize(
    "marked",
    [
        "redis://:«pw»@cache:6379",
        "mongodb+srv://me:«p@ss»@db/shop",
        "smtp://me@example.com:«pw»@mail:587",
        "postgres://me:«p/w+1=»@db/shop",
        "me:«pw»@proxy:8080",
        "mysql -u root -p«pw» shop; mysql -p shop; mysqldump --port 1; mkdir -pv a",
        f"https://bots.example/bot123456789«:AA{KEY * 3}»/getMe",
        "docker://repo:latest@sha256:abcd http://localhost:PORT/@me git+ssh://git@example.com:org/kit.git@v1",
        "Server=db;Password=«two words»;Encrypt=yes",
        "DRIVER={x};UID=me;PWD=«{a;b}»;",
        "jdbc:mysql://db/shop?user=me&password=«pw»&ssl=true",
        "jdbc:oracle:thin:me/«pw»@db",
        "host=db password=«pw» user=me",
        "host=db password='«a b»' user=me",
        "me:«pw»@tcp(db)/shop",
        "Authorization: Bearer «abc.def»",
        '{"access_token": "«abc»", "token_type": "Bearer", "next_token": "abc", "password": null}',
        '{"password":«123456»}',
        r'{"body": "{\"password\": \"«a b»\"}"}',
        "<password>«pw»</password>",
        "mysql --password «hunter2» -h db",
        "curl -u me:«pw» http://127.0.0.1",
        f"https://maps.example/find?key=«{KEY}»&q=x",
        f"use «ghp_{KEY * 3}» or «sk-{KEY * 2}» or «AKIA{'A1' * 8}».",
        f"«eyJ{KEY}.eyJ{KEY}.{KEY}»",
        f"-----BEGIN RSA PRIVATE KEY-----\n«{KEY}\n{KEY}=»\n-----END RSA PRIVATE KEY-----",
        "http://127.0.0.1:8080?to=me@example.com ssh://git@example.com/x",
        "password: required\ntoken = read()\nsecret=${SECRET} PWD=/home/me",
        "connect(password=self.password, token=None) or login(password=password)",
        "Enter your password here. Bearer authentication is off. risk-assessment-for-the-year-2024",
    ],
)
def test_only_the_secret_parts_of_a_text_are_found(marked):
    text = shown = marked.replace("«", "").replace("»", "")
    for start, end, _ in reversed(find_secrets(text)):
        shown = f"{shown[:start]}«{shown[start:end]}»{shown[end:]}"
    assert shown == marked


def test_an_everyday_word_is_masked_only_where_it_is_the_password():
    variables = {"POSTGRES_PASSWORD": "postgres", "DATABASE_URL": "postgres://app:postgres@db/shop"}
    assert list(secret_values(variables.items())) == ["app:postgres"]
