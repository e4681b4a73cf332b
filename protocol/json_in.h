/* Reads messages as strict JSON. cJSON's own parser lets through what a command must not hold
 * (repeated keys, NULs, broken UTF-8), and allocates twice for each member; this one builds the
 * same trees in an arena. */
#ifndef ANIMA_PROTOCOL_JSON_IN_H
#define ANIMA_PROTOCOL_JSON_IN_H

#include "core/base/arena.h"
#include "protocol/json_out.h"

#include <cjson/cJSON.h>

/* The tree lives in `arena`: never change or delete it through cJSON. A number may be infinite
 * (1e999). One under the key "id" also has its digits in `valuestring`, to be echoed exactly. */
anima_status anima_read_json(const char *bytes, size_t size, unsigned max_nesting,
                             anima_arena *arena, const cJSON **value, anima_error *err);

/* The number of values in a tree, counting its root. */
uint32_t anima_json_values(const cJSON *value);

/* A hash that is the same for equal values, in whichever order their members come. */
uint64_t anima_json_hash(const cJSON *value);

#endif
