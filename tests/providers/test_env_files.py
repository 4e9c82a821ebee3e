import pytest

from gptstudio.formats.problems import FileError
from gptstudio.language.provider_meta import ProviderMeta, ProviderVariable
from gptstudio.providers.env_files import env_template, read_env


def test_files_as_people_write_them(write):
    text = "# note\nexport A=one # why\n\n B = 'it # $A' \nC=\"two\\nlines\"\nD='x\ny'\nEMPTY=\nBARE\n"
    path = write(".env", text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert read_env(path) == {"A": "one", "B": "it # $A", "C": "two\nlines", "D": "x\ny", "EMPTY": ""}


def test_a_bad_line_is_placed_and_not_quoted(write):
    with pytest.raises(FileError, match=r"^\.env:3: ") as fault:
        read_env(write(".env", 'A=1\n\nB="s3cret\n'))
    assert "s3cret" not in str(fault.value)


def test_a_template_reads_back_without_its_secrets(write):
    required = (ProviderVariable("HOST", "Host", "two\nlines"), ProviderVariable("KEY", sensitive=True))
    meta = ProviderMeta({}, required, (ProviderVariable("UNMARKED_TOKEN"),))
    values = {"HOST": "it's \\ #1\n$x", "KEY": "s3cret", "UNMARKED_TOKEN": "s3cret"}
    template = env_template(meta, values)
    assert read_env(write(".env", template)) == {"HOST": values["HOST"], "KEY": "", "UNMARKED_TOKEN": ""}
    assert "# KEY (required)\nKEY=\n" in template
