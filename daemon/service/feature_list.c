/* The list of features. A new one needs a line here, and nothing else outside its own files. */
#include "daemon/service/feature_list.h"

/* FEATURE(name, topic, document rank, get rank) lists the descriptor anima_<name>_feature.
 * anima_feature_entry explains the columns; ANIMA_LAST does for both ranks of a new feature.
 * METHODS(name, topic) lists anima_<name>_methods, which are not about an avatar's own state. */
/* clang-format off */
#define FEATURES(FEATURE, METHODS) \
    METHODS(model,       "models") \
    METHODS(avatar,      "avatars") \
    FEATURE(place,       "avatars",      7,  0) \
    METHODS(avatar_list, "listing") \
    METHODS(inspection,  "inspection") \
    METHODS(transfer,    "transfer") \
    FEATURE(plays,       "motions",      4,  0) \
    FEATURE(layers,      "motions",      3,  1) \
    FEATURE(definitions, "definitions",  2,  9) \
    FEATURE(unbound,     "motions",      0, 11) \
    FEATURE(params,      "params",       0,  0) \
    FEATURE(drives,      "params",       0,  3) \
    FEATURE(store,       "store",        1,  4) \
    FEATURE(expressions, "expressions",  6,  2) \
    FEATURE(blink,       "face",         8,  5) \
    FEATURE(look,        "face",         8,  5) \
    FEATURE(lipsync,     "face",         9,  6) \
    FEATURE(breath,      "face",         8,  5) \
    FEATURE(pose,        "face",        11,  8) \
    FEATURE(physics,     "physics",     10,  7) \
    FEATURE(speech,      "speech",       0,  0) \
    FEATURE(channels,    "channels",     5, 10) \
    FEATURE(props,       "channels",     5, 10) \
    FEATURE(ik,          "ik",          12, 12) \
    FEATURE(posture,     "ik",          12, 12) \
    FEATURE(hotkeys,     "hotkeys",      0,  0) \
    METHODS(stream,      "streams") \
    METHODS(token,       "tokens") \
    METHODS(server,      "server")
/* clang-format on */

#define DECLARE_FEATURE(name, ...) extern const anima_feature anima_##name##_feature;
#define DECLARE_METHODS(name, ...) extern const anima_method anima_##name##_methods[];
FEATURES(DECLARE_FEATURE, DECLARE_METHODS)

#define LIST_FEATURE(name, ...) {&anima_##name##_feature, __VA_ARGS__},
#define LIST_METHODS(name, topic) {&(const anima_feature){anima_##name##_methods}, topic},
const anima_feature_entry anima_features[] = {FEATURES(LIST_FEATURE, LIST_METHODS){0}};
