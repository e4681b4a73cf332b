/* Escapes and unescapes the names in keys. */
#include "daemon/cluster/nats/keys.h"

#include <string.h>

static const char hex[] = "0123456789ABCDEF";

static bool is_plain(unsigned char byte)
{
    return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') ||
           (byte >= '0' && byte <= '9') || byte == '-' || byte == '_';
}

bool anima_kv_key_make(anima_kv_key *key, const char *prefix, const char *name)
{
    size_t size = strlen(prefix);
    if (size >= sizeof key->text)
        return false;
    memmove(key->text, prefix, size);
    for (const unsigned char *byte = (const unsigned char *)name; *byte; byte++) {
        if (size + sizeof "=00" > sizeof key->text)
            return false;
        if (is_plain(*byte)) {
            key->text[size++] = (char)*byte;
        } else {
            key->text[size++] = '=';
            key->text[size++] = hex[*byte >> 4];
            key->text[size++] = hex[*byte & 15];
        }
    }
    key->text[size] = '\0';
    return true;
}

/* Returns the value of an upper-case hex digit, or -1. */
static int digit_of(char digit)
{
    const char *found = digit ? strchr(hex, digit) : NULL;
    return found ? (int)(found - hex) : -1;
}

bool anima_kv_key_read(const char *text, const char *prefix, anima_kv_key *name)
{
    if (strncmp(text, prefix, strlen(prefix)) != 0 || strlen(text) >= sizeof name->text)
        return false;
    size_t size = 0;
    for (text += strlen(prefix); *text; text++) {
        int byte = (unsigned char)*text;
        if (byte == '=') {
            if (digit_of(text[1]) < 0 || digit_of(text[2]) < 0)
                return false;
            byte = 16 * digit_of(text[1]) + digit_of(text[2]);
            text += 2;
            if (byte == 0 || is_plain((unsigned char)byte))
                return false;
        } else if (!is_plain((unsigned char)byte)) {
            return false;
        }
        name->text[size++] = (char)byte;
    }
    name->text[size] = '\0';
    return true;
}
