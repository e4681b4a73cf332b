#!/bin/bash
# Packs what `make install` gives into $DEB_DIR/anima_VERSION_ARCH.deb. Needs no root.
set -euo pipefail
umask 022

here=config/packaging/debian
name=${DEBFULLNAME:-$(git config user.name 2>/dev/null || true)}
email=${DEBEMAIL:-$(git config user.email 2>/dev/null || true)}
if [ -z "$name" ] || [ -z "$email" ]; then
    echo "A package needs a maintainer: set DEBFULLNAME and DEBEMAIL, or git's user." >&2
    exit 1
fi
export SOURCE_DATE_EPOCH=${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct 2>/dev/null || date +%s)}

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
root=$work/debian/anima # where dpkg's tools look
libdir=/usr/lib/$(dpkg-architecture -qDEB_HOST_MULTIARCH)
docs=$root/usr/share/doc/anima

# Before Debian 13, packages keep their units in /lib.
units=$(pkg-config --variable=systemdsystemunitdir systemd 2>/dev/null || echo /lib/systemd/system)
"$MAKE" -s install DESTDIR="$root" PREFIX=/usr LIBDIR="$libdir" SYSTEM_UNIT_DIR="$units" \
    USER_UNIT_DIR=/usr/lib/systemd/user

binaries=("$root"/usr/bin/* "$root$libdir/libanima-client.so.0")
strip --strip-unneeded --remove-section=.comment "${binaries[@]}"
strip --strip-debug --remove-section=.comment "$root$libdir"/*.a

printf 'Source: anima\nMaintainer: %s <%s>\n%s\n' "$name" "$email" "$(<"$here/control")" \
    >"$work/debian/control"
printf 'anima (%s) unstable; urgency=medium\n\n  * Built from source.\n\n -- %s <%s>  %s\n' \
    "$VERSION" "$name" "$email" "$(date -uRd "@$SOURCE_DATE_EPOCH")" |
    tee "$work/debian/changelog" >"$docs/changelog"
install -m 644 "$here/copyright" "$docs"
gzip -9n "$docs/changelog" "$root"/usr/share/man/*/*

install -d "$root/DEBIAN"
install -m 755 "$here"/{postinst,prerm,postrm} "$root/DEBIAN"
echo /etc/anima/animad.conf >"$root/DEBIAN/conffiles"
echo 'activate-noawait ldconfig' >"$root/DEBIAN/triggers"
echo "libanima-client 0 anima (>= $VERSION)" >"$root/DEBIAN/shlibs"
(cd "$root" && find . -type f ! -path './DEBIAN/*' ! -path './etc/*' -printf '%P\0' | sort -z |
    xargs -0 md5sum >DEBIAN/md5sums)
(cd "$work" && dpkg-shlibdeps --warnings=0 "${binaries[@]}" && dpkg-gencontrol -P"$root")

package=$DEB_DIR/anima_${VERSION}_$(dpkg --print-architecture).deb
dpkg-deb --root-owner-group -Zxz -z1 --build "$root" "$package" >/dev/null
echo "$package"
