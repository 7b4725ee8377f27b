import pytest

from fewgram.grammar.reading import read_grammar


@pytest.fixture
def write(tmp_path):
    def write_file(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write_file


@pytest.fixture
def read(write):
    """Read a grammar from its text, which is JSGF unless `name` says otherwise."""
    return lambda content, name="g.jsgf", **options: read_grammar(write(name, content), **options)
