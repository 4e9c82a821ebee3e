"""Finding the mistakes that the format passes over in silence. Nothing here runs a tool or fetches."""

from gptstudio.checks.checking import check_files, check_path
from gptstudio.checks.codes import Severity
from gptstudio.checks.findings import Finding, Fix

__all__ = ["Finding", "Fix", "Severity", "check_files", "check_path"]
