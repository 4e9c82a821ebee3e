import pytest

from gptstudio.language.schema import names_a_folder, names_a_path
from gptstudio.secrets.policy import names_a_secret


@pytest.mark.parametrize(
    "name", ["password", "dbPassword", "GITHUB_TOKEN", "api-key", "APIKey", "apikey", "client_secret"]
)
def test_secret_names(name):
    assert names_a_secret(name)


@pytest.mark.parametrize(
    "name", ["key", "sort_key", "keyword", "max_tokens", "password_env", "token_file", "secretary"]
)
def test_names_that_are_not_secret(name):
    assert not names_a_secret(name)


@pytest.mark.parametrize(
    ("name", "is_path", "is_folder"),
    [
        ("file", True, False),
        ("databaseFile", True, False),
        ("filename", True, False),
        ("input_path", True, False),
        ("dir", True, True),
        ("output-folder", True, True),
        ("profile", False, False),
        ("xpath", False, False),
        ("file_type", False, False),
    ],
)
def test_path_names(name, is_path, is_folder):
    assert (names_a_path(name), names_a_folder(name)) == (is_path, is_folder)
