from gptstudio.cli import program

raise SystemExit(program())
