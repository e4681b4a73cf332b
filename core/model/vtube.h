/* What a model's .vtube.json, the settings file of VTube Studio, says about performing with it. All
 * of it lives in the model's arena. In a model without that file, anima_vtube is zeroed. */
#ifndef ANIMA_MODEL_VTUBE_H
#define ANIMA_MODEL_VTUBE_H

#include <stdbool.h>
#include <stdint.h>

enum { ANIMA_HOTKEY_KEYS = 3 };

/* Where VTube Studio's physics sliders, which run from 0 to 100, give a level of 1. */
enum { ANIMA_VTUBE_UNIT_STRENGTH = 50, ANIMA_VTUBE_UNIT_WIND = 100 };

/* A linear map from one named tracker input to one parameter. Either range may be reversed. */
typedef struct {
    const char *input; /* such as FaceAngleX; "" if there is none */
    uint32_t slot;
    float from[2], to[2];
    float smoothing; /* 0 to 100, in VTube Studio's own unit */
    bool clamps;     /* stops at the ends of the ranges */
    bool breathes;   /* ignores the input, and sweeps the output */
    bool blinks;     /* pulls the output to 0 now and then, with an input or without */
} anima_vtube_mapping;

typedef enum {
    ANIMA_HOTKEY_OTHER, /* Anima only sends the event, and a renderer may act on it */
    ANIMA_HOTKEY_PLAY,
    ANIMA_HOTKEY_CHANGE_IDLE,
    ANIMA_HOTKEY_TOGGLE_EXPRESSION,
    ANIMA_HOTKEY_CLEAR_EXPRESSIONS,
    ANIMA_HOTKEY_CALIBRATE,
} anima_hotkey_kind;

/* A hotkey. The method `hotkey.trigger` carries it out, and sends the event `hotkey.triggered`. */
typedef struct {
    const char *id, *name, *action, *file; /* as written; "" where absent, never NULL */
    anima_hotkey_kind kind;
    const char *target; /* the name of the file's motion or expression; NULL if none was loaded */
    double fade;        /* seconds, or ANIMA_UNSET */
    double duration;    /* seconds after which its expression goes off; 0 for never */
    bool holds;         /* its motion stays on the last frame */
    bool while_pressed; /* its expression goes off when the key is let go */
    bool active;        /* false if the author turned its key and button off */
    int screen_button;  /* on the phone, from 1; else -1 */
    const char *keys[ANIMA_HOTKEY_KEYS]; /* pressed together, such as LeftControl and N0 */
    uint32_t key_count;
} anima_hotkey;

/* How a new avatar starts. Zeroed, it starts as one without a .vtube.json does. */
typedef struct {
    bool placed;
    float x, y, scale, rotation; /* as `avatar.move` takes them */
    const uint32_t *expressions; /* indices of the expressions that start on, oldest first */
    uint32_t expression_count;
} anima_vtube_start;

/* How far the whole model follows one axis of the head's position. */
typedef struct {
    float amount, smoothing; /* VTube Studio's sliders; an amount of 0 is none */
} anima_vtube_movement;

typedef struct {
    const char *file;            /* relative to the model's folder, or NULL */
    const char *name, *model_id; /* each may be NULL */
    anima_vtube_mapping *mappings;
    anima_hotkey *hotkeys;
    uint32_t mapping_count, hotkey_count;
    const char *lost_idle;  /* the motion to idle with while tracking is lost, or NULL */
    double lost_idle_after; /* seconds */
    anima_vtube_start start;
    anima_vtube_movement movement[3]; /* sideways, upward, and in depth */
    bool breathes;                    /* some mapping has `breathes` set */
} anima_vtube;

/* The first hotkey with this id, or else with this name in any letter case. NULL if there is
 * none. */
const anima_hotkey *anima_hotkey_find(const anima_vtube *vtube, const char *id_or_name);

#endif
