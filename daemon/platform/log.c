/* Formats and escapes log lines. */
#include "daemon/platform/log.h"

#include "core/base/utf8.h"

#include <stdarg.h>
#include <stdbool.h>
#include <string.h>

enum { MESSAGE_BYTES = 2048, ESCAPE_BYTES = 4, PREFIX_BYTES = 32 };

const char *const anima_log_level_names[] = {"error", "warning", "info", "debug", NULL};

static _Atomic anima_log_level threshold = ANIMA_LOG_INFO;
static bool for_journal;

void anima_log_write_for_journal(void)
{
    for_journal = true;
}

void anima_log_set_level(anima_log_level level)
{
    threshold = level;
}

/* U+0080 to U+009F are controls too. Once their first byte is escaped, the second is invalid
 * UTF-8, and so is escaped as well. */
static bool starts_with_control(const char *text)
{
    const unsigned char *bytes = (const unsigned char *)text;
    return bytes[0] < 0x20 || bytes[0] == 0x7F || (bytes[0] == 0xC2 && bytes[1] < 0xA0);
}

static size_t escape(const char *text, char *out)
{
    size_t size = 0, valid = 0;
    for (size_t left = strlen(text); left > 0; left--, text++) {
        if (valid == 0)
            valid = anima_utf8_span(text, left);
        if (valid == 0 || starts_with_control(text)) {
            size += (size_t)snprintf(out + size, ESCAPE_BYTES + 1, "\\x%02x", (unsigned char)*text);
            valid = 0;
        } else {
            out[size++] = *text;
            valid--;
        }
    }
    return size;
}

__attribute__((format(printf, 3, 0))) static void print(FILE *file, const char *prefix,
                                                        const char *format, va_list args)
{
    char message[MESSAGE_BYTES], line[PREFIX_BYTES + MESSAGE_BYTES * ESCAPE_BYTES];
    vsnprintf(message, sizeof message, format, args);
    size_t size = (size_t)snprintf(line, PREFIX_BYTES, "%s", prefix);
    size += escape(message, line + size);
    line[size++] = '\n';
    fwrite(line, 1, size, file);
}

void anima_log(anima_log_level level, const char *format, ...)
{
    if (level > threshold)
        return;
    static const int syslog_priorities[] = {3, 4, 6, 7};
    char prefix[PREFIX_BYTES];
    if (for_journal)
        snprintf(prefix, sizeof prefix, "<%d>", syslog_priorities[level]);
    else
        snprintf(prefix, sizeof prefix, "animad: %s: ", anima_log_level_names[level]);
    va_list args;
    va_start(args, format);
    print(stderr, prefix, format, args);
    va_end(args);
}

void anima_print_line(FILE *file, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    print(file, "", format, args);
    va_end(args);
}
