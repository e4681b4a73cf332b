/* A mapper's state. mapper.c holds the input values and runs each step, mapper_outputs.c works out
 * the smoothed outputs, and mapper_commands.c sends them to the avatar. */
#ifndef ANIMA_DAEMON_ADAPTERS_TRACKING_MAPPER_INTERNAL_H
#define ANIMA_DAEMON_ADAPTERS_TRACKING_MAPPER_INTERNAL_H

#include "daemon/adapters/tracking/blinker.h"
#include "daemon/adapters/tracking/mapper.h"

#define FADE_OUT_SECONDS 0.6

enum { MOVEMENT_AXES = 3 }; /* sideways, upward, and in depth */

typedef struct {
    char *name;
    float value;
    bool is_stale; /* used only within anima_mapper_set_frame */
} custom_signal;

/* One parameter or axis, as it was last driven. */
typedef struct {
    float value, shown; /* before and after a blink is applied */
    bool held;          /* the mapper is driving it */
    bool wanted;        /* within a step: some rule has given it a value */
    bool changed;       /* the last step gave it a value that must be sent */
    bool ever_held;
} mapper_output;

struct anima_mapper {
    anima_service *service;
    char *source; /* the drive's name, stored in this allocation after `avatar` */
    anima_mapping_settings tuning;

    anima_signals signals;
    anima_body body;
    ANIMA_LIST(custom_signal) customs;
    float resting_depth;
    bool dirty; /* the next step may have something to send */

    /* The rest are made for one avatar and its model, which is retained. */
    anima_model *model;
    uint64_t avatar_id;
    bool rules_are_stale;
    anima_rules rules;
    mapper_output *outputs;
    bool gaze_is_shown;   /* in the last step, some parameter followed the gaze */
    anima_body posed;     /* smoothed, as last driven */
    anima_body last_pose; /* the last pose that had any bone */

    mapper_output movement[MOVEMENT_AXES];

    bool holding;     /* the last command left something driven */
    double faded_at;  /* the world's time at which the last hold has faded out */
    double returning; /* seconds left of easing back to a face that returned during the fade */
    anima_blinker blinker;

    char avatar[]; /* the avatar's name */
};

/* NULL if the mapper has no custom value of this name, in any letter case. */
custom_signal *anima_mapper_find_custom(const anima_mapper *mapper, const char *name);
bool anima_mapper_has_values(const anima_mapper *mapper);

/* Moves every output `seconds` toward its target. Returns whether any has lost its input. */
bool anima_mapper_update_outputs(anima_mapper *mapper, const anima_avatar *avatar, double seconds);

/* Send `param.release`, and `param.drive` with the outputs that changed or with all of them. */
void anima_mapper_send_release(const anima_mapper *mapper);
void anima_mapper_send_drive(anima_mapper *mapper, bool everything);

#endif
