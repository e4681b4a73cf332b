/* Fields are a method's named parameters. Each has a type, which checks a request's value and turns
 * it into an argument that the handler can use without further parsing. */
#ifndef ANIMA_DAEMON_SERVICE_TABLE_FIELDS_H
#define ANIMA_DAEMON_SERVICE_TABLE_FIELDS_H

#include "core/anima.h"
#include "daemon/streams/streams.h"
#include "protocol/json_in.h"

typedef struct anima_call anima_call;
typedef struct anima_field anima_field;
typedef struct anima_arg anima_arg;

typedef struct {
    const cJSON *json; /* the object that the arguments came from; may be NULL */
    const anima_field *fields;
    anima_arg *items; /* one for each field */
} anima_args;

/* One argument. The field's type says which member of the union is set. If the field was left out
 * or null, the union is zeroed. */
struct anima_arg {
    const cJSON *json;
    const anima_field *field;
    const anima_args *siblings;
    uint32_t count; /* how many items a list has */
    union {
        double number; /* also a flag as 0 or 1, and the index of a choice */
        float vector[4];
        anima_args *records;
        const anima_model *model;
        const anima_playlist *playlist;
        const anima_expression *expression;
        const anima_blend *blend;
        uint32_t slot; /* or a joint */
        uint64_t play; /* the world's id */
        anima_value *values;
        anima_joint_value *joints;
        anima_slots slots;
        const anima_stream_choice *stream_choices;
        struct {
            anima_slots params, joints;
        } mask;
    };
};

typedef struct {
    const char *label;  /* for people */
    const char *schema; /* members of a JSON Schema; the field's own bounds are added to them */
    /* Checks the value's form, without looking at the world. */
    anima_status (*check)(anima_call *call, anima_arg *arg);
    /* Optional: looks up what the value names. Fields are resolved in order, so `avatar` goes
     * first. */
    anima_status (*resolve)(anima_call *call, anima_arg *arg);
} anima_type;

struct anima_field {
    const char *name;
    const anima_type *type;
    const char *doc;
    bool required, nullable;
    const char *fallback;       /* JSON that stands in when it is left out */
    double min, max;            /* bound a number, or the length of a list of records */
    const char *const *choices; /* ends with NULL */
    const anima_field *members; /* of each record; ends with a zeroed one */
};

/* Plain values. A name is text that is neither empty nor over the limit. */
extern const anima_type anima_flag_type, anima_number_type, anima_channel_value_type,
    anima_integer_type, anima_choice_type, anima_text_type, anima_name_type, anima_avatar_name_type,
    anima_object_type, anima_point_type, anima_vector_type, anima_rotation_type, anima_records_type;

/* Names of things that must exist. A slot is a parameter or a part. A motion is looked up in the
 * model that a sibling field `from` names, if there is one. */
extern const anima_type anima_avatar_type, anima_model_type, anima_motion_type, anima_blend_type,
    anima_expression_type, anima_channel_type, anima_joint_type, anima_play_type, anima_param_type,
    anima_slot_type, anima_params_type, anima_slots_type, anima_slot_keys_type, anima_mask_type,
    anima_param_values_type, anima_part_values_type, anima_joint_values_type;

#define ANIMA_RANGE(low, high) .min = (low), .max = (high)
#define ANIMA_SHARE ANIMA_RANGE(0, 1)
#define ANIMA_SECONDS ANIMA_RANGE(0, ANIMA_MAX_SECONDS)
#define ANIMA_ANY_VALUE ANIMA_RANGE(-ANIMA_MAX_VALUE, ANIMA_MAX_VALUE)
#define ANIMA_MAX_INTEGER 9007199254740991.0 /* 2^53 - 1, the last that JSON carries exactly */

/* clang-format off */
#define ANIMA_AVATAR_FIELD {"avatar", &anima_avatar_type, "The avatar's name.", .required = true}
#define ANIMA_TRANSITION_FIELDS                                                                    \
    {"duration", &anima_number_type, "Seconds that the change takes.", ANIMA_SECONDS,              \
     .fallback = "0"},                                                                             \
    {"easing", &anima_choice_type, "How it gets there.", .choices = anima_easing_words,            \
     .fallback = "\"linear\""}
#define ANIMA_TRANSFORM_FIELDS                                                                     \
    {"t", &anima_vector_type, "Translation, in metres."},                                          \
    {"r", &anima_rotation_type, "Rotation."},                                                      \
    {"s", &anima_vector_type, "Scale."}
/* clang-format on */

/* Each list of words is in the order of its enum. Priorities start at ANIMA_PRIORITY_NONE. */
extern const char *const anima_easing_words[],
    *const anima_blend_words[], *const anima_priority_words[], *const anima_ending_words[];

/* The two passes over an object's fields: first each type's `check`, and then its `resolve`. */
anima_status anima_check_args(anima_call *call, const anima_field *fields, const cJSON *object,
                              anima_args *args);
anima_status anima_resolve_args(anima_call *call, const anima_args *args);

/* The `check` of every type whose values are any string. */
anima_status anima_check_text(anima_call *call, anima_arg *arg);

/* Refuses a name, in valid UTF-8, that has a character which avatars' names may not. */
anima_status anima_check_avatar_name(const char *name, anima_error *err);

/* Fails with "must be <wanted>, not <what it is>". */
anima_status anima_wrong_type(anima_call *call, const cJSON *json, const char *wanted);

/* Reads a finite number, and clamps it to ANIMA_MAX_VALUE. */
anima_status anima_read_float(anima_call *call, const cJSON *json, float *value);

/* Reading arguments. `name` must be one of the fields. */
const anima_arg *anima_arg_at(const anima_args *args, const char *name);
bool anima_is_null(const anima_args *args, const char *name);
const anima_arg *anima_given(const anima_args *args, const char *name); /* NULL if absent or null */
const char *anima_text(const anima_args *args, const char *name);       /* likewise */
const anima_slots *anima_given_slots(const anima_args *args, const char *name); /* likewise */
double anima_number(const anima_args *args, const char *name);
bool anima_flag(const anima_args *args, const char *name);
unsigned anima_whole(const anima_args *args, const char *name); /* a choice or a small integer */
double anima_number_or(const anima_args *args, const char *name, double otherwise);
float anima_float_or(const anima_args *args, const char *name, float otherwise);
bool anima_flag_or(const anima_args *args, const char *name, bool otherwise);
unsigned anima_whole_or(const anima_args *args, const char *name, unsigned otherwise);
anima_transition anima_given_transition(const anima_args *args);

/* Reads ANIMA_TRANSFORM_FIELDS, with the identity for each field that is absent. Returns a mask
 * with the bit 1 << anima_track_path set for each field that was given. */
uint32_t anima_given_transform(const anima_args *args, anima_transform *transform);

#endif
