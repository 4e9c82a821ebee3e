# Sourced by the set-up scripts: installs Debian and Ubuntu packages.

has_apt() {
    command -v apt-get >/dev/null && command -v dpkg-query >/dev/null
}

# A package may be present under another name that provides it, as Ubuntu's "t64" ones do.
apt_missing() {
    installed=$(dpkg-query -W -f '${db:Status-Status} ${Package} ${Provides} \n' | grep '^installed ' | tr ',' ' ')
    for package in "$@"; do
        case "$installed" in
            *" $package "*) ;;
            *) printf '%s ' "$package" ;;
        esac
    done
}

apt_ensure() {
    missing=$(apt_missing "$@")
    [ -n "$missing" ] || return 0
    echo "Installing system packages: $missing"
    as_root=
    [ "$(id -u)" = 0 ] || as_root=sudo
    $as_root apt-get update -qq || true
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing || {
        echo "They could not be installed. As root, run: apt-get install $missing" >&2
        return 1
    }
}
