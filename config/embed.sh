#!/bin/sh
# Usage: embed.sh SYMBOL FOLDER
# Prints C that holds every file below FOLDER as `anima_memory_file SYMBOL[]`, with SYMBOL_count.
set -eu
symbol=$1
cd "$2"
files=$(find -L . -type f | sed 's|^\./||' | LC_ALL=C sort)

echo '#include "core/import/files.h"'
echo "$files" | awk '{ print NR, $0 }' | while read -r number file; do
    echo "static const unsigned char file_${number}[] = {"
    od -An -v -tu1 "$file" | sed 's/[0-9][0-9]*/&,/g'
    echo '0};'
done
echo "const anima_memory_file ${symbol}[] = {"
echo "$files" | awk '{ printf "{\"%s\", file_%d, sizeof file_%d - 1},\n", $0, NR, NR }'
echo '};'
echo "const size_t ${symbol}_count = sizeof $symbol / sizeof *$symbol;"
