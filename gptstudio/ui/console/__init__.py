"""The console: runs, their calls and their output, and the daemons with their logs."""
