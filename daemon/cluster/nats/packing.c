/* Writes and reads the fields of bus messages and avatar records. */
#include "daemon/cluster/nats/packing.h"

#include <string.h>

enum { MORE = 0x80, DIGIT_BITS = 7, MOST_DIGITS = 10 };

void anima_pack_bytes(anima_out *out, const void *bytes, size_t size)
{
    anima_put_uint(out, size);
    if (size > 0)
        anima_out_raw(out, bytes, size);
    anima_out_raw(out, "", 1);
}

void anima_pack_text(anima_out *out, const char *text)
{
    anima_pack_bytes(out, text, strlen(text));
}

uint64_t anima_unpack_number(anima_cursor *cursor)
{
    uint64_t number = 0;
    for (unsigned i = 0; i < MOST_DIGITS && anima_cursor_has_more(cursor); i++) {
        unsigned char digit = (unsigned char)*cursor->next++;
        cursor->left--;
        number |= (uint64_t)(digit & ~MORE) << (i * DIGIT_BITS);
        if (digit < MORE)
            return number;
    }
    cursor->failed = true;
    return 0;
}

const char *anima_unpack_bytes(anima_cursor *cursor, size_t *size)
{
    uint64_t claimed = anima_unpack_number(cursor);
    cursor->failed |= claimed >= cursor->left || cursor->next[claimed] != '\0';
    *size = cursor->failed ? 0 : claimed;
    if (cursor->failed)
        return "";
    const char *bytes = cursor->next;
    cursor->next += claimed + 1;
    cursor->left -= claimed + 1;
    return bytes;
}

const char *anima_unpack_text(anima_cursor *cursor)
{
    size_t size;
    return anima_unpack_bytes(cursor, &size);
}
