/* Formats and escapes log lines. */
#include "daemon/platform/log.h"

#include "core/base/utf8.h"
#include "daemon/platform/log_queue.h"

#include <stdarg.h>
#include <stdbool.h>
#include <string.h>

enum { MESSAGE_BYTES = 2048, ESCAPE_BYTES = 4, PREFIX_BYTES = 32 };
enum { LINE_BYTES = PREFIX_BYTES + MESSAGE_BYTES * ESCAPE_BYTES };

const char *const anima_log_level_names[] = {"error", "warning", "info", "debug", NULL};

static _Atomic anima_log_level threshold = ANIMA_LOG_INFO;
static bool for_journal;
static anima_log_queue *_Atomic queue; /* never freed, since any thread may log until the exit */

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

/* Returns the size of the line, which has no NUL. */
__attribute__((format(printf, 3, 0))) static size_t
format_line(char line[LINE_BYTES], const char *prefix, const char *format, va_list args)
{
    char message[MESSAGE_BYTES];
    vsnprintf(message, sizeof message, format, args);
    size_t size = (size_t)snprintf(line, PREFIX_BYTES, "%s", prefix);
    size += escape(message, line + size);
    line[size++] = '\n';
    return size;
}

static void write_prefix(char prefix[PREFIX_BYTES], anima_log_level level)
{
    static const int syslog_priorities[] = {3, 4, 6, 7};
    if (for_journal)
        snprintf(prefix, PREFIX_BYTES, "<%d>", syslog_priorities[level]);
    else
        snprintf(prefix, PREFIX_BYTES, "animad: %s: ", anima_log_level_names[level]);
}

void anima_log_start_queue(void)
{
    char prefix[PREFIX_BYTES];
    write_prefix(prefix, ANIMA_LOG_WARNING);
    queue = anima_log_queue_new(fileno(stderr), prefix);
}

void anima_log_flush(void)
{
    if (queue)
        anima_log_queue_flush(queue);
}

void anima_log(anima_log_level level, const char *format, ...)
{
    if (level > threshold)
        return;
    char prefix[PREFIX_BYTES], line[LINE_BYTES];
    write_prefix(prefix, level);
    va_list args;
    va_start(args, format);
    size_t size = format_line(line, prefix, format, args);
    va_end(args);
    if (queue)
        anima_log_queue_add(queue, line, size);
    else
        fwrite(line, 1, size, stderr);
}

void anima_print_line(FILE *file, const char *format, ...)
{
    char line[LINE_BYTES];
    va_list args;
    va_start(args, format);
    fwrite(line, 1, format_line(line, "", format, args), file);
    va_end(args);
}
