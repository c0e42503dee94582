"""Which folders share a memory."""

import pytest

from crewmind_client.hooks.repository import network_address, subject_of, take_former_name

pytestmark = pytest.mark.unit


@pytest.mark.parametrize(
    "remote",
    [
        "git@git.example:acme/shop.git",
        "git.example:acme/shop",
        "ssh://git@git.example:2222/acme/shop.git",
        "https://Git.Example/Acme/Shop/",
        "https://dev:made-up-1@git.example/acme/shop.git",
        "https://git.example/acme/shop.git?token=made-up-1",
    ],
)
def test_every_spelling_of_a_remote_is_one_name(remote):
    assert network_address(remote) == "git.example/acme/shop"


@pytest.mark.parametrize("remote", [None, "https://git.example/acme/shop"])
def test_clones_worktrees_and_subfolders_agree_and_another_repository_does_not(machine, remote):
    first = machine.repository("shop", remote)
    machine.git(machine.home, "clone", "--quiet", "shop", "second")
    machine.git(machine.home, "clone", "--quiet", "--depth=1", (machine.home / "second").as_uri(), "third one")
    machine.git(machine.home / "second", "worktree", "add", "--quiet", "../tree")
    (first / "src").mkdir()
    folders = [machine.home / name for name in ("tree", "third one", "second", "shop", "shop/src")]
    [name] = set(map(subject_of, folders))
    (machine.home / "other").mkdir()
    assert subject_of(machine.repository("other/shop", remote and f"{remote}s")) != name


def test_a_name_outlasts_the_first_commit_and_a_move(machine):
    machine.git(machine.home, "init", "--quiet", "new")
    name = subject_of(machine.home / "new")
    machine.git(machine.home / "new", "commit", "--quiet", "--allow-empty", "--message", "Begin")
    assert subject_of((machine.home / "new").rename(machine.home / "moved")) == name


def test_gaining_a_remote_is_told_once_and_the_setting_keeps_the_old_name(machine):
    folder = machine.repository("shop")
    before = subject_of(folder)
    assert take_former_name(folder, before) is None
    machine.git(folder, "remote", "add", "origin", "git@git.example:acme/shop.git")
    assert [take_former_name(folder, subject_of(folder)) for _ in range(2)] == [before, None]
    machine.git(folder, "config", "crewmind.subject", before)
    assert subject_of(folder) == before


def test_repositories_that_are_each_others_remotes_agree(machine):
    assert subject_of(machine.repository("one", "../two")) is not None
    assert subject_of(machine.repository("two", "../one")) == subject_of(machine.home / "one")


def test_a_folder_outside_git_is_its_own_and_any_name_fits_a_subject(machine):
    deep = [machine.home / ("x" * 200) / name for name in ("a\n", "b")]
    for folder in deep:
        folder.mkdir(parents=True)
    names = set(map(subject_of, deep))
    assert [len(name) <= 256 and name.isprintable() for name in names] == [True, True]
