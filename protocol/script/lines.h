/* Reads text line by line, as editors and shells save it: UTF-8 or UTF-16, with or without a
 * byte-order mark, and with LF, CRLF or CR at the ends of lines. */
#ifndef ANIMA_PROTOCOL_LINES_H
#define ANIMA_PROTOCOL_LINES_H

#include "core/base/error.h"
#include "core/base/list.h"
#include "core/base/utf16.h"

#include <stdio.h>

/* Start with `file` and `max_bytes` set, and the rest zero. */
typedef struct {
    FILE *file;
    size_t max_bytes; /* of one line */
    size_t number;    /* of the line that was read last, from 1 */

    ANIMA_LIST(char) text;
    anima_text_encoding encoding;
    int ahead[2]; /* the first bytes, read to tell the encoding */
    unsigned ahead_taken;
    bool after_carriage_return;
} anima_lines;

/* Gives the next line that is not blank, without the space around it, or NULL at the end. The
 * caller may change it, and it lasts until the next call. Errors do not name the line. */
anima_status anima_lines_next(anima_lines *lines, char **line, anima_error *err);

/* Leaves the file open. */
void anima_lines_free(anima_lines *lines);

#endif
