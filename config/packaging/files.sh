#!/bin/bash
# files.sh install|uninstall: one list of files serves both. install.mk gives the folders.
set -euo pipefail
umask 022

action=$1
here=config/packaging

# put MODE TARGET COMMAND...: the target holds what the command prints.
put() {
    local mode=$1 target=$DESTDIR$2
    shift 2
    if [ "$action" = uninstall ]; then
        rm -f "$target"
    else
        "$@" | install -D -m "$mode" /dev/stdin "$target"
    fi
}

# copy FOLDER FILE...: keeps each file's relative path.
copy() {
    local file
    for file in "${@:2}"; do put 644 "$1/$file" cat "$file"; done
}

# shellcheck disable=SC2317 # called through put
fill() {
    local text name
    text=$("$BUILD/fill-template" <"$1") || return
    for name in VERSION BINDIR LIBDIR INCLUDEDIR DATADIR SYSCONFDIR; do
        text=${text//"@$name@"/"${!name}"}
    done
    printf '%s\n' "$text"
}

for program in animad animactl; do
    put 755 "$BINDIR/$program" cat "$BUILD/$program"
    put 644 "$DATADIR/man/man1/$program.1" fill "$here/man/$program.1.in"
    put 644 "$DATADIR/bash-completion/completions/$program" fill "$here/$program.bash.in"
done
put 644 "$DATADIR/man/man5/animad.conf.5" fill "$here/man/animad.conf.5.in"
put 644 "$SYSTEM_UNIT_DIR/animad.service" fill systemd/animad.service.in
put 644 "$USER_UNIT_DIR/animad.service" fill systemd/animad-user.service.in
put 644 "$DATADIR/anima/animad.conf" cat config/animad.conf

# An edited config file is neither replaced nor removed.
config=$SYSCONFDIR/anima/animad.conf
if [ ! -e "$DESTDIR$config" ] || cmp -s config/animad.conf "$DESTDIR$config"; then
    put 644 "$config" cat config/animad.conf
else
    echo "Keeping $DESTDIR$config"
fi

for library in libanima.a libanima-client.a libanima-client.so.0; do
    put 644 "$LIBDIR/$library" cat "$BUILD/$library"
done
rm -f "$DESTDIR$LIBDIR/libanima-client.so"
[ "$action" = uninstall ] || ln -s libanima-client.so.0 "$DESTDIR$LIBDIR/libanima-client.so"
put 644 "$LIBDIR/pkgconfig/anima.pc" fill "$here/anima.pc.in"
put 644 "$LIBDIR/pkgconfig/anima-client.pc" fill clients/c/anima-client.pc.in
put 644 "$INCLUDEDIR/anima_client.h" cat clients/c/anima_client.h
mapfile -t headers < <($CC -I. -MM core/anima.h | grep -oE 'core/\S+\.h' | sort -u)
copy "$INCLUDEDIR/anima" "${headers[@]}"
# The earlier path of core/base/archive.h. Source that includes it also needs core/old_names.h.
put 644 "$INCLUDEDIR/anima/core/base/wire.h" echo '#include "core/anima.h"'

put 644 "$DATADIR/doc/anima/examples/renderer.c" cat clients/examples/renderer.c
for page in docs/*.*; do
    put 644 "$DATADIR/doc/anima/${page#docs/}" cat "$page"
done

# The names of a bundle's files change from build to build, so the folder goes whole.
if [ "$action" = uninstall ] || [ -d "$BUILD/web" ]; then rm -rf "$DESTDIR$DATADIR/anima/web"; fi
if [ "$action" = install ] && [ -d "$BUILD/web" ]; then
    cp -RL --no-preserve=mode "$BUILD/web" "$DESTDIR$DATADIR/anima/web"
fi

if [ "$action" = uninstall ]; then
    for folder in "$INCLUDEDIR" "$DATADIR" "$DATADIR/doc" "$SYSCONFDIR"; do
        [ ! -d "$DESTDIR$folder/anima" ] || find "$DESTDIR$folder/anima" -type d -empty -delete
    done
fi
