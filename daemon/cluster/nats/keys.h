/* Escapes any text as one token of a subject or of a bucket's key. Letters, digits, `-` and
 * `_` stand for themselves, and every other byte is `=` and two hex digits. */
#ifndef ANIMA_DAEMON_CLUSTER_NATS_KEYS_H
#define ANIMA_DAEMON_CLUSTER_NATS_KEYS_H

#include <stdbool.h>
#include <stddef.h>

enum { ANIMA_KEY_BYTES = 3400 };

typedef struct {
    char text[ANIMA_KEY_BYTES];
} anima_kv_key;

/* Writes `prefix` as it is, and then `name` escaped. False if the key would be too long. */
bool anima_kv_key_make(anima_kv_key *key, const char *prefix, const char *name);

/* Unescapes the name that follows `prefix`. False for another prefix or a malformed text. */
bool anima_kv_key_read(const char *text, const char *prefix, anima_kv_key *name);

#endif
