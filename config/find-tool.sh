#!/bin/sh
# Prints the path of a program whose Debian package would start a service if it were installed.
# Where the machine lacks it, the program alone is unpacked from that package into build/tools.
set -eu

program=$1
case $program in
nats-server) package=nats-server folder=usr/sbin ;;
promtool) package=prometheus folder=usr/bin ;;
*) echo "$0: no package is known for $program" >&2 && exit 2 ;;
esac
tools=$(cd "$(dirname "$0")/.." && pwd)/build/tools

find_program() {
    (PATH=$PATH:/$folder:$tools && command -v "$program")
}

# A fresh machine has no package lists, or stale ones.
download() {
    apt-get download -qq "$package" && return
    if [ "$(id -u)" -eq 0 ]; then apt-get update -qq; else sudo apt-get update -qq; fi
    apt-get download -qq "$package"
}

find_program && exit
if ! command -v apt-get >/dev/null; then
    echo "This is not Debian: put $program on the PATH yourself." >&2
    exit 1
fi

# The rename at the end is atomic, so several of these may run at once.
echo "Unpacking $program from Debian's $package package into build/tools" >&2
mkdir -p "$tools"
scratch=$(mktemp -d "$tools/unpacking.XXXXXX")
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
download >&2
dpkg-deb --fsys-tarfile "$package"_*.deb | tar -x "./$folder/$program"
mv "$folder/$program" "$tools/"
find_program
