/* Two small models that use every stage, each in three versions.
 *
 * "flat" is Live2D's kind, with the expressions glad and grim, physics from A to Hair, and a pose
 * group. "solid" is glTF, with the joints root, hand and foot. Both have the parameters A, B and C,
 * the motions One, Two and Three, and the channel grip. */
#ifndef ANIMA_TESTS_FIXTURES_H
#define ANIMA_TESTS_FIXTURES_H

#include "core/anima.h"

typedef enum { FIXTURE_FLAT, FIXTURE_SOLID, FIXTURE_KINDS } fixture_kind;

typedef enum {
    FIXTURE_ORIGINAL,
    FIXTURE_REORDERED, /* the same names, in other places */
    FIXTURE_REDUCED,   /* without C, Three, grim and foot */
    FIXTURE_VERSIONS,
} fixture_version;

extern const char *const fixture_names[FIXTURE_KINDS];

anima_status fixture_load(fixture_kind kind, fixture_version version, anima_model **model,
                          anima_error *err);

#endif
