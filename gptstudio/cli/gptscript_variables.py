"""gptscript takes each of its options from a variable too. A job that is moved over must not lose one in silence."""

from collections.abc import Mapping

_OURS = {
    "CHDIR": ("--chdir", {"run", "mcp"}),
    "CREDENTIAL_OVERRIDE": ("--credential-override", {"run", "mcp", "test", "needs"}),
    "DEBUG": ("--debug", {"run", "mcp", "test", "needs"}),
    "DEFAULT_MODEL": ("--default-model", {"run", "mcp", "test", "needs"}),
    "INPUT_FILE": ("--input", {"run"}),
    "SUB_TOOL": ("--sub-tool", {"run"}),
    "WORKSPACE": ("--workspace", {"run", "mcp"}),
}
# Those that ask for what we do anyway are in neither table: DISABLE_CACHE, DISABLE_TUI, CONFIRM, QUIET and the like.
_LACKING = {
    "CACHE_DIR": "set XDG_CACHE_HOME",
    "CHAT_STATE": "",
    "CONFIG": "",
    "CREDENTIAL_CONTEXT": "keep credentials apart with --environment",
    "DEBUG_MESSAGES": "use --debug",
    "DEFAULT_MODEL_PROVIDER": "use --default-model 'MODEL from PROVIDER'",
    "DUMP_STATE": "",
    "EVENTS_STREAM_TO": "",
    "FORCE_CHAT": "write 'Chat: true' in the tool",
    "FORCE_SEQUENTIAL": "",
    "GITHUB_ENTERPRISE_HOSTNAME": "use --map",
    "LIST_MODELS": "use 'gptstudio provider'",
    "LIST_TOOLS": "",
    "OUTPUT": "redirect standard output",
    "SAVE_CHAT_STATE_FILE": "",
    "SYSTEM_TOOLS_DIR": "",
    "UI": "start gptstudio with no command",
}
_AS_IF_UNSET = {"CREDENTIAL_CONTEXT": "default", "OUTPUT": "-"}


def options_from(variables: Mapping[str, str], command: str) -> list[str]:
    """The options that the variables stand for. One that a command which runs tools lacks raises `ValueError`."""
    options = []
    for name in (*_OURS, *_LACKING):
        value = variables.get(f"GPTSCRIPT_{name}", "")
        if value.lower() in ("", "false", "0", _AS_IF_UNSET.get(name)):
            continue
        flag, commands = _OURS.get(name, ("", set()))
        if command in commands:
            values = _overrides(value) if name == "CREDENTIAL_OVERRIDE" else [value]
            options += [flag] if name == "DEBUG" else [f"{flag}={each}" for each in values]
        elif command in ("run", "mcp", "test"):
            advice = ", and ".join(filter(None, ["unset it", _LACKING.get(name)]))
            raise ValueError(f"GPTSCRIPT_{name} is set, and 'gptstudio {command}' has no such option; {advice}")
    return options


def _overrides(text: str) -> list[str]:
    """gptscript reads a line of CSV. An item with no alias is one more variable of the last, as in the option."""
    import csv

    overrides: list[str] = []
    for item in next(csv.reader([text.replace("\n", "\0")]), []):
        if overrides and ":" not in item.partition("=")[0]:
            overrides[-1] += f",{item}"
        else:
            overrides.append(item)
    return [each.replace("\0", "\n") for each in overrides]
