#include "daemon/service/base/secret_hash.h"

#include <sodium.h>
#include <stdbool.h>
#include <string.h>

uint64_t anima_secret_hash(const char *name)
{
    static unsigned char key[crypto_shorthash_KEYBYTES];
    static bool has_key;
    if (!has_key)
        crypto_shorthash_keygen(key);
    has_key = true;
    uint64_t hash;
    crypto_shorthash((unsigned char *)&hash, (const unsigned char *)name, strlen(name), key);
    return hash;
}
