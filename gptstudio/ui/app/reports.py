"""Findings that only running something can bring to light, for Problems to list beside those of the checks."""

from collections.abc import Hashable
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

if TYPE_CHECKING:
    from gptstudio.checks.findings import Finding


class Reports(QObject):
    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._by_subject: dict[Hashable, list[Finding]] = {}

    @property
    def findings(self) -> "list[Finding]":
        return [finding for findings in self._by_subject.values() for finding in findings]

    def replace(self, subject: Hashable, findings: "list[Finding]") -> None:
        if findings != self._by_subject.get(subject, []):
            self._by_subject[subject] = findings
            self.changed.emit()
