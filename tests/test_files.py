"""Writing files: nothing that the user has is lost."""

import os
import resource
import subprocess
import sys

import pytest

from mirtool import MirtoolError
from mirtool.files import write_file

LOOSE = "name:  f\n"
TIDY = "---\nname:            f\n...\n"


@pytest.fixture
def path(tmp_path):
    (tmp_path / "a.mir").write_text(LOOSE)
    return tmp_path / "a.mir"


@pytest.mark.parametrize("text", ["", "short", "a text that is longer than the old one"])
def test_links_stay(path, text):
    hard, soft = path.with_name("hard"), path.with_name("soft")
    hard.hardlink_to(path)
    soft.symlink_to(path)
    write_file(soft, text)
    assert (path.read_text(), hard.read_text(), soft.is_symlink()) == (text, text, True)
    assert sorted(os.listdir(path.parent)) == ["a.mir", "hard", "soft"]  # noqa: PTH208


def test_owner_and_mode_stay_and_the_time_moves(path):
    owner = (1234, 4321) if os.geteuid() == 0 else (os.getuid(), os.getgroups()[-1])
    os.chown(path, *owner)
    os.utime(path, (0, 0))
    path.chmod(0o751)
    write_file(path, "new")
    now = path.stat()
    assert (now.st_uid, now.st_gid, now.st_mode & 0o777) == (*owner, 0o751)
    assert (path.read_text(), now.st_mtime > 0) == ("new", True)


@pytest.mark.parametrize("linked", [False, True])
def test_a_write_that_runs_out_of_room_leaves_the_old_text(path, linked):
    if linked:
        path.with_name("hard").hardlink_to(path)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        with pytest.raises(MirtoolError, match="cannot write it"):
            write_file(path, "x" * 1000)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (path.read_text(), len(list(path.parent.iterdir()))) == (LOOSE, 1 + linked)


@pytest.mark.parametrize("command", ["fmt", "simplify"])
def test_a_read_only_file_is_left_and_stops_no_other(cli, path, command):
    later = path.with_name("b.mir")
    later.write_text(LOOSE)
    path.chmod(0o444)
    status, _, err = cli(command, "-i", path.parent)
    assert (status, path.read_text(), later.read_text()) == (2, LOOSE, TIDY)
    assert "a.mir: cannot write it: it is read-only" in err


def test_only_root_rewrites_a_read_only_file_that_is_named(cli, path):
    path.chmod(0o444)
    status = cli("fmt", "-i", path).status
    assert (status, path.read_text()) == ((0, TIDY) if os.geteuid() == 0 else (2, LOOSE))
    assert path.stat().st_mode & 0o777 == 0o444


@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1"])
def test_standard_output_by_name_appends_as_the_shell_says(path, name):
    log = path.with_name("log")
    log.write_text("earlier\n")
    with log.open("a") as stream:
        command = [sys.executable, "-m", "mirtool", "fmt", path, "-o", name]
        subprocess.run(command, stdout=stream, check=True)
    assert log.read_text() == f"earlier\n{TIDY}"


@pytest.mark.parametrize(
    "command",
    [["check"], ["export"], ["cfg"], ["fmt", "--diff"], ["fmt", "--check"], ["diff", "-"]],
    ids=str,
)
def test_a_report_is_never_written_over_an_input(cli, path, command):
    link = path.with_name("report")
    link.symlink_to(path)
    status, _, err = cli(*command, path, "-o", link)
    assert (status, path.read_text()) == (2, LOOSE)
    assert "is also an input" in err


def test_nor_over_a_file_of_a_folder_that_is_an_input(cli, path):
    assert (cli("check", path.parent, "-o", path).status, path.read_text()) == (2, LOOSE)


def test_a_command_that_rewrites_may_name_its_input_as_its_output(cli, path):
    assert (cli("fmt", path, "-o", path).status, path.read_text()) == (0, TIDY)


def test_a_file_with_two_names_is_changed_once(cli, path):
    path.write_text("name: f\nbody: |\n  bb.0:\n    OP 1\n")
    path.with_name("b.mir").hardlink_to(path)
    path.with_name("c.mir").symlink_to(path)
    assert cli("rewrite", "-i", "--insert-operand", "OP:0=7", path.parent).status == 0
    assert path.with_name("b.mir").read_text().endswith("OP 7, 1\n")
