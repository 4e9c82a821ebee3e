import pytest

from gptstudio.language.schema import names_a_folder, names_a_path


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
