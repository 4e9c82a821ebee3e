"""Reviewing a registry in git: what a change breaks, which findings are new, and its pages for people."""
