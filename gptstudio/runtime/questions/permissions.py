"""What the user has agreed to in one run."""

import asyncio

from gptstudio.config.registries import CALL, RegistrySettings
from gptstudio.runtime.outcome import CallError, NotStartedError
from gptstudio.runtime.questions.user import Approval, Consent, Permission, User
from gptstudio.runtime.request import Grant


class Permissions:
    def __init__(self, user: User, registry: RegistrySettings | None, grants: Grant, *, is_sandboxed: bool) -> None:
        self._is_sandboxed = is_sandboxed
        self.grants = grants
        self._user = user
        self._registry = registry
        self._permitted: set[str] = set()
        self._turn = asyncio.Lock()

    async def require(self, permission: Permission) -> None:
        """Ask, unless the user has agreed to this kind of action for the registry."""
        if Grant.INSTALL in self.grants or self._is_permitted(permission.action):
            return
        if self._is_sandboxed:  # Agreeing to that is no agreement to do it outside.
            permission = permission.in_sandbox()
            if self._is_permitted(permission.action):
                return
        if not await self._user.permit(permission):
            raise NotStartedError(f"not permitted: {permission.question}")
        self._remember(permission.action)

    async def approve(self, approval: Approval) -> None:
        """Ask about a model's call, unless the user has allowed that tool for the run or for the registry."""
        action = f"{CALL} {approval.tool}"
        async with self._turn:
            if Grant.ACTIONS in self.grants or self._is_permitted(action):
                return
            can_remember = approval.can_remember and bool(self._registry)
            shown = approval._replace(detail=_visible(approval.detail), can_remember=can_remember)
            match await self._user.approve(shown):
                case Consent.DENIED:
                    raise CallError("the user denied this call")
                case Consent.FOR_THIS_RUN:
                    self._permitted.add(action)
                case Consent.ALWAYS:
                    self._remember(action)

    def _is_permitted(self, action: str) -> bool:
        return action in self._permitted or bool(self._registry and action in self._registry.permitted)

    def _remember(self, action: str) -> None:
        self._permitted.add(action)
        if self._registry:
            self._registry.set_permitted([*self._registry.permitted, action])


def _visible(text: str) -> str:
    """A control character could hide part of a command from the one who approves it."""
    return "".join(each if each.isprintable() or each in "\n\t" else ascii(each)[1:-1] for each in text)
