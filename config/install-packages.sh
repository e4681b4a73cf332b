#!/bin/sh
# Installs whichever Debian packages are missing from the named lists in config/packages.
set -eu

if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian: install the equivalents of config/packages/ yourself." >&2
    exit 0
fi

missing=
for list in "$@"; do
    while read -r package; do
        # Node often comes from elsewhere than Debian.
        case $package in
        nodejs) command -v node >/dev/null && continue ;;
        npm) command -v npm >/dev/null && continue ;;
        esac
        status=$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null || true)
        [ "$status" = installed ] || missing="$missing $package"
    done <"$(dirname "$0")/packages/$list.txt"
done
[ -n "$missing" ] || exit 0

echo "Installing missing Debian packages:$missing"
as_root=
[ "$(id -u)" -eq 0 ] || as_root=sudo
$as_root apt-get update -qq
# shellcheck disable=SC2086 # one word for each package
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
