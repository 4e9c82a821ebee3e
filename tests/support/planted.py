"""Random secrets, in each of the forms in which people keep them."""

import string
from random import Random
from typing import NamedTuple

FORMS = {
    "DB_PASS": "{}",
    "MYSQL_PWD": "{}",
    "STRIPE_KEY": "{}",
    "GH_PAT": "{}",
    "API_KEY_PROD": "{}",
    "AUTHORIZATION": "Bearer {}",
    "DATABASE_URL": "postgres://app:{}@db/shop",
    "ADO": "Server=db;Password={};Encrypt=yes",
    "JDBC": "jdbc:mysql://db/shop?password={}&ssl=true",
    "LIBPQ": "host=db password={} user=app",
    "NOTE": "use sk_live_{} today",
}


class Planted(NamedTuple):
    variables: dict
    secrets: list

    def found_in(self, text):
        return [secret for secret in self.secrets if secret in text]

    def files_in(self, folder):
        files = (path for path in folder.rglob("*") if path.is_file())
        return {path: found for path in files if (found := self.found_in(path.read_text(errors="replace")))}


def planted(seed, prefix=""):
    random = Random(f"{seed}{prefix}")
    letters = [string.ascii_lowercase, string.ascii_letters + string.digits]
    secrets = ["".join(random.choices(random.choice(letters), k=random.randint(10, 40))) for _ in FORMS]
    pairs = zip(FORMS.items(), secrets, strict=True)
    return Planted({prefix + name: form.format(secret) for (name, form), secret in pairs}, secrets)
