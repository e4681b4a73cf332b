/* Any text as one token of a subject, or of a key in a bucket, and back. Letters, digits, `-` and
 * `_` stand for themselves, and every other byte is `=` and two hex digits. */
#ifndef ANIMA_DAEMON_CLUSTER_NATS_KEYS_H
#define ANIMA_DAEMON_CLUSTER_NATS_KEYS_H

#include <stdbool.h>
#include <stddef.h>

enum { ANIMA_KEY_BYTES = 3400 };

typedef struct {
    char text[ANIMA_KEY_BYTES];
} anima_kv_key;

/* `prefix` as it is, and then `name` escaped. False if that is too long. */
bool anima_kv_key_make(anima_kv_key *key, const char *prefix, const char *name);

/* The name that follows `prefix`. False if the text has another prefix, or is no such key. */
bool anima_kv_key_read(const char *text, const char *prefix, anima_kv_key *name);

#endif
