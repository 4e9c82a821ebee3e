#!/bin/sh
# Installs the programs that tests use, on Debian and Ubuntu. A test is skipped where its program is missing.
set -eu
. packaging/apt.sh

command -v npm >/dev/null || apt_ensure npm
command -v go >/dev/null || apt_ensure golang-go
apt_ensure make git openssl procps iproute2 dbus gnome-keyring zsh fish \
    xvfb xdotool x11-utils xdg-utils desktop-file-utils shared-mime-info libglib2.0-bin libgtk-3-0
