#include "protocol/rpc/keys.h"

#include <stdlib.h>
#include <string.h>

anima_known_key *anima_key_open(anima_keys *keys, const char *name, uint64_t command)
{
    size_t size = strlen(name) + 1;
    anima_known_key *key = calloc(1, sizeof *key + size);
    if (!key)
        return NULL;
    key->command = command;
    memcpy(key->name, name, size);
    if (anima_names_put(&keys->by_name, key->name, key))
        return key;
    free(key);
    return NULL;
}

void anima_key_forget(anima_keys *keys, anima_known_key *key)
{
    anima_names_remove(&keys->by_name, key->name);
    keys->bytes -= key->bytes;
    free(key->reply);
    free(key);
}

static void forget_oldest(anima_keys *keys)
{
    anima_known_key *oldest = keys->oldest;
    keys->oldest = oldest->newer;
    anima_key_forget(keys, oldest);
}

void anima_key_remember(anima_keys *keys, anima_known_key *key, const char *reply,
                        const anima_service_limits *limits)
{
    key->pending = NULL;
    key->reply = reply ? strdup(reply) : NULL;
    key->bytes = strlen(key->name) + (key->reply ? strlen(key->reply) : 0);
    keys->bytes += key->bytes;
    while (keys->oldest &&
           (keys->by_name.count > limits->keys || keys->bytes > limits->key_bytes)) {
        if (keys->oldest->stored)
            keys->on_expiry(keys->context, keys->oldest);
        forget_oldest(keys);
    }
    *(keys->oldest ? &keys->newest->newer : &keys->oldest) = key;
    keys->newest = key;
}

void anima_keys_free(anima_keys *keys)
{
    while (keys->oldest)
        forget_oldest(keys);
    anima_names_free(&keys->by_name);
}
