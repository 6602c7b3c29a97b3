"""What `esgen` says to the wrong paths that a newcomer types."""

import pytest

from esgen.commands import main


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("convert missing.air", "error: cannot read missing.air: No such file or directory"),
        ("new file/my_ops", "file/my_ops: error: Not a directory"),
        ("list protos/", "error: no operator matches 'protos/'; name a file or folder with --protos"),
        ("cross build missing", "missing: error: not a folder; name the project's folder"),
    ],
)
def test_the_message_names_the_cause(command, message, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "file").touch()
    assert main(command.split()) == 1
    assert capfd.readouterr().err == message + "\n"
