/* Formats a client's error, and never cuts its message inside a character. */
#include "clients/c/failure.h"

#include "core/base/utf8.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void anima_failure_set(anima_client_error *err, const char *code, const char *format, ...)
{
    if (!err)
        return;
    snprintf(err->code, sizeof err->code, "%s", code);
    va_list args;
    va_start(args, format);
    int length = vsnprintf(err->message, sizeof err->message, format, args);
    va_end(args);
    if (length >= (int)sizeof err->message)
        err->message[anima_utf8_span(err->message, strlen(err->message))] = '\0';
}
