#!/bin/sh
# Installs the libraries that Qt needs, and bubblewrap, on Debian and Ubuntu. It names what is missing on any other Linux.
# Usage: system-libraries.sh PYTHON
set -eu
. packaging/apt.sh
[ "$(uname)" = Linux ] || exit 0

if has_apt; then
    apt_ensure libegl1 libgl1 libglib2.0-0 libdbus-1-3 libfontconfig1 libxkbcommon0 libx11-6 fonts-dejavu-core \
        libx11-xcb1 libxkbcommon-x11-0 libxcb-cursor0 libxcb-icccm4 libxcb-image0 libxcb-keysyms1 libxcb-randr0 \
        libxcb-render0 libxcb-render-util0 libxcb-shape0 libxcb-shm0 libxcb-sync1 libxcb-util1 libxcb-xfixes0 \
        libxcb-xkb1 libwayland-client0 libwayland-cursor0 bubblewrap
    exit
fi

command -v bwrap >/dev/null || echo "For the sandbox, install bubblewrap with your package manager." >&2
qt=$("$1" -c 'import sysconfig; print(sysconfig.get_path("platlib"))')/PySide6/Qt
missing=$(ldd "$qt/lib/libQt6Widgets.so.6" "$qt/plugins/platforms/libqxcb.so" | awk '/not found/ { print "  " $1 }' | sort -u)
if [ -n "$missing" ]; then
    printf 'GPT Studio needs these system libraries. Install them with your package manager:\n%s\n' "$missing" >&2
    exit 1
fi
