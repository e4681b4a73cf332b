/* Reads the values in plugins' requests, as leniently as VTube Studio does. */
#ifndef ANIMA_DAEMON_ADAPTERS_VTS_FIELDS_H
#define ANIMA_DAEMON_ADAPTERS_VTS_FIELDS_H

#include "core/base/json_fields.h"

#include <stdbool.h>

enum { VTS_ID_BYTES = 33 }; /* an id is 32 hex digits, and a NUL */

/* These read a member of `object`, which may be NULL. A null member counts as absent. */
#define anima_vts_text(object, key) anima_json_text((object), (key), "")
/* Returns NaN for a member of the wrong type. */
double anima_vts_number(const cJSON *object, const char *key, double if_absent);
bool anima_vts_flag(const cJSON *object, const char *key);  /* 1 and "true" count as true */
bool anima_vts_gives(const cJSON *object, const char *key); /* present, and not "" */

/* The length of UTF-8 text, in characters. */
size_t anima_vts_length(const char *text);

bool anima_vts_is_id(const char *text);

/* Hashes two texts into an id, which is therefore the same on every run. */
void anima_vts_make_id(const char *kind, const char *name, char id[VTS_ID_BYTES]);

#endif
