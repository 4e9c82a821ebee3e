import pytest

from gptstudio.results.places import LinkFinder
from gptstudio.runtime.processes.launch import ScriptLines
from gptstudio.runtime.spool import Stream


@pytest.mark.parametrize(
    ("text", "link"),
    [
        ('  File "PATH", line 12, in <module>', 'PATH", line 12'),
        ("    at run (PATH:12:7)", "PATH:12:7"),
        ("    at URI:12:7", "URI:12:7"),
        ("\tPATH:12 +0x1d", "PATH:12"),
        ("./my tool/main.go:12:2: undefined: x", "./my tool/main.go:12:2"),
        ("PATH: line 12: nope: command not found", "PATH: line 12"),
        ("PATH: 12: nope: not found", "PATH: 12"),
    ],
)
def test_a_file_and_a_line_make_a_link(write, work, text, link):
    path = write("my tool/main.go")
    text, link = (each.replace("PATH", str(path)).replace("URI", path.as_uri()) for each in (text, link))
    (found,) = LinkFinder([work]).links_in(text)
    assert (text[found.start : found.end], found.path, found.line) == (link, path, 12)


@pytest.mark.parametrize("text", ["gone.py:12", "at 10:30:12", "see folder.d:12", "main.go:0", "x" * 5000 + ".py:1"])
def test_what_is_no_file_is_no_link(write, work, text):
    write("folder.d/main.go")
    write("main.go")
    assert LinkFinder([work]).links_in(text) == ()


def test_a_place_is_rewritten_wherever_the_pipe_cuts_it(work):
    """But a lone slash is not held back, since it may be a spinner's."""
    error = f'  File "{work}/copy", line 98, in f\n{work}/copy:7'.encode()
    lines, written = ScriptLines(work / "copy", work / "tool.gpt", 4), []
    for cut in (cut for cut in range(1, len(error)) if not error[:cut].endswith((b'"/', b"\n/"))):
        written.clear()
        with lines.rewriting(lambda _, data: written.append(data)) as write:
            write(Stream.STDERR, error[:cut])
            write(Stream.STDERR, error[cut:])
        assert b"".join(written).decode() == f'  File "{work}/tool.gpt", line 102, in f\n{work}/tool.gpt:11', cut
