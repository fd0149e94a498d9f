import pytest

from dre import InputError
from dre.io.writing import open_output, write_page, write_tracked


def write(path, content=b"new", **options):
    with open_output(path, **options) as file:
        file.write(content)


def mode(path):
    return path.stat().st_mode & 0o777


def test_other_content_is_replaced_only_when_asked(tmp_path):
    path = tmp_path / "a"
    write(path, b"old")
    write(path, b"old")
    for spelling in (path, tmp_path / "new/../a"):
        with pytest.raises(InputError, match="--overwrite"):
            write(spelling)
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (b"old", [path])
    write(path, overwrite=True)
    assert path.read_bytes() == b"new"


def test_a_failure_leaves_the_old_file_and_no_draft(tmp_path):
    write(tmp_path / "a", b"old")
    with pytest.raises(KeyError), open_output(tmp_path / "a", overwrite=True) as file:
        file.write(b"half")
        raise KeyError
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


@pytest.mark.parametrize("bits", [0o600, 0o664])
def test_a_replaced_file_keeps_its_mode_and_its_draft_is_private(tmp_path, bits):
    path = tmp_path / "a"
    write(path, b"old")
    path.chmod(bits)
    with open_output(path, overwrite=True):
        assert [mode(each) for each in tmp_path.glob(".*")] == [0o600]
    assert mode(path) == bits


def test_a_new_file_follows_the_umask_unless_it_is_private(tmp_path):
    (tmp_path / "usual").touch()
    write(tmp_path / "a")
    write(tmp_path / "b", private=True)
    assert (mode(tmp_path / "a"), mode(tmp_path / "b")) == (mode(tmp_path / "usual"), 0o600)


def test_a_link_is_written_through(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "a")
    write(tmp_path / "link")
    assert ((tmp_path / "link").is_symlink(), (tmp_path / "a").read_bytes()) == (True, b"new")


@pytest.mark.parametrize(
    "save", [write_page, lambda path, text: write_tracked(path, text.encode())]
)
@pytest.mark.parametrize(
    "edit", [lambda _: "<p>Mine</p>", lambda text: f"{text}<p>Mine</p>", lambda text: f"!{text}"]
)
def test_our_own_output_is_replaced_until_a_person_edits_it(tmp_path, save, edit):
    path = tmp_path / "out"
    save(path, "<p>First</p>")
    save(path, "<p>Second</p>")
    path.write_text(edited := edit(path.read_text()))
    with pytest.raises(InputError, match="would be lost"):
        save(path, "<p>Third</p>")
    assert path.read_text() == edited


def test_a_page_of_the_first_release_is_known_as_ours(tmp_path):
    (tmp_path / "p.html").write_text(
        '<meta http-equiv="Content-Security-Policy" '
        "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
        "<title>dre audit</title>\n<style>"
    )
    write_page(tmp_path / "p.html", "<p>New</p>")
    assert "New" in (tmp_path / "p.html").read_text()
