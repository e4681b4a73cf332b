/* A hash for tables of names that clients choose (see `hash` in core/base/names.h). It is SipHash
 * under a random key, so no client can find names that collide. The key is new in each process, so
 * nothing may depend on the order of such a table. */
#ifndef ANIMA_DAEMON_SERVICE_BASE_SECRET_HASH_H
#define ANIMA_DAEMON_SERVICE_BASE_SECRET_HASH_H

#include <stdint.h>

/* Only for the service's thread. */
uint64_t anima_secret_hash(const char *name);

#endif
