/* Small files that hold a token, a certificate or a key. Errors name the path, never the text. */
#ifndef ANIMA_DAEMON_PLATFORM_SECRET_FILE_H
#define ANIMA_DAEMON_PLATFORM_SECRET_FILE_H

#include "protocol/json_out.h"

/* Free `text` whatever the outcome. On success its bytes end in a NUL. */
anima_status anima_read_secret(const char *path, anima_out *text, anima_error *err);

/* Replaces the file, whole or not at all, with one line that only this user can read. */
anima_status anima_write_secret(const char *path, const char *line, anima_error *err);

/* Lets only this user read and write the file. */
anima_status anima_make_private(const char *path, anima_error *err);

#endif
