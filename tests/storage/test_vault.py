import asyncio

import pytest
from keyring.errors import KeyringLocked

from gptstudio.storage.vault import Vault


def test_entries_are_versioned_listed_and_forgotten(wait, secrets_store):
    assert wait(Vault().put_listed("group", "a", {"x": "y"}))
    assert secrets_store.entries == {
        ("gptstudio", "group/a"): '{"version": 1, "value": {"x": "y"}}',
        ("gptstudio", "group"): '{"version": 1, "value": ["a"]}',
    }
    assert wait(Vault().get("group/a")) == {"x": "y"}
    assert wait(Vault().put_listed("group", "a", None))
    assert secrets_store.entries == {}


@pytest.mark.parametrize("fault", ["keeps plain files", "is locked"])
def test_without_a_sound_keyring_a_secret_stays_in_memory(wait, secrets_store, fault):
    if fault == "is locked":
        secrets_store.set_password = lambda *_: 1 / 0
    else:
        secrets_store.priority = 0.5
    vault = Vault()
    assert not wait(vault.put("name", "value"))
    assert (wait(vault.get("name")), secrets_store.entries) == ("value", {})


@pytest.mark.parametrize("entry", ["{not json", "[1]", '{"version": 2, "value": "newer"}'])
def test_an_entry_that_cannot_be_read_is_not_written_over(wait, secrets_store, entry):
    secrets_store.entries["gptstudio", "name"] = entry
    vault = Vault()
    assert wait(vault.get("name")) is None
    assert not wait(vault.put("name", "value"))
    assert (wait(vault.get("name")), secrets_store.entries) == ("value", {("gptstudio", "name"): entry})


def test_a_keyring_that_fails_to_load_counts_as_none(wait, monkeypatch):
    monkeypatch.setattr("keyring.get_keyring", lambda: 1 / 0)
    assert (wait(Vault().is_lasting()), wait(Vault().get("name"))) == (False, None)


def test_a_locked_keyring_is_asked_to_unlock_once_and_loses_nothing(wait, secrets_store, monkeypatch):
    def dismiss(*_):
        requests.append("unlock?")
        raise KeyringLocked

    requests, vault = [], Vault()
    assert wait(Vault().put_listed("group", "old", 1))
    with monkeypatch.context() as locked:
        locked.setattr(secrets_store, "get_password", dismiss)
        locked.setattr(secrets_store, "set_password", dismiss)
        assert (wait(vault.get("group/new")), wait(vault.get("other"))) == (None, None)
        assert not wait(vault.put_listed("group", "new", 2))
        assert (wait(vault.listed("group")), wait(vault.is_lasting()), requests) == (["new"], False, ["unlock?"])
    vault.ask_again()
    assert wait(vault.listed("group")) == ["new", "old"]
    assert wait(vault.put_listed("group", "new", 3))
    assert wait(Vault().listed("group")) == ["new", "old"]


def test_changes_are_made_in_the_order_in_which_they_were_begun(wait):
    async def change(letter):
        await vault.put("name", (await vault.get("name") or "") + letter)

    async def type_on():
        """The last key comes once the first is in memory, while the second still waits for the keyring."""
        first_put = asyncio.Event()
        vault.watch(lambda: vault.holds_in_memory("name") and first_put.set())
        async with asyncio.TaskGroup() as group:
            for letter in "abc":
                group.create_task(change(letter))
            await first_put.wait()
            await change("d")

    vault = Vault()
    wait(type_on())
    assert wait(Vault().get("name")) == "abcd"
