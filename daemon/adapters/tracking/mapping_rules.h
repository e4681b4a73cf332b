/* Mapping rules: each makes one parameter of a model follow one named input value. */
#ifndef ANIMA_DAEMON_ADAPTERS_TRACKING_MAPPING_RULES_H
#define ANIMA_DAEMON_ADAPTERS_TRACKING_MAPPING_RULES_H

#include "core/model/model.h"
#include "daemon/adapters/tracking/voice_inputs.h"

/* A user's own mapping. Without an input, it changes the rules that the parameter has anyway. */
typedef struct {
    const char *param, *input;
    bool enabled, has_from, has_to, has_clamp, clamps;
    float from[2], to[2];
    float curve;
    double smoothing; /* seconds, or ANIMA_UNSET */
} anima_mapping;

typedef struct {
    const anima_mapping *mappings;
    uint32_t mapping_count;
    double smoothing; /* seconds, in place of each rule's own; or ANIMA_UNSET */
} anima_mapping_settings;

/* The default smoothing: the seconds in which a value covers 63% of the way to its target. */
#define ANIMA_USUAL_SMOOTHING 0.04

/* Seconds of smoothing for one step of VTube Studio's sliders, whose formula is unpublished. */
#define ANIMA_STUDIO_SMOOTHING (0.3 / 100)

/* A bit for each region of the face. A model may have several ways to move a region, and only one
 * of those ways is used. */
typedef enum { ANIMA_LIDS = 1, ANIMA_GAZE = 2, ANIMA_MOUTH = 4, ANIMA_MOOD = 8 } anima_face_region;

typedef struct {
    uint32_t slot;
    anima_signal signal; /* or ANIMA_NO_SIGNAL, and then `custom` names its input */
    const char *custom;
    anima_voice_input voice; /* what its input is, if that is a microphone's */
    float from[2], to[2], curve;
    double smoothing;
    bool clamps, breathes, blinks;
    bool rests;      /* it has no input, and stays at the upper end of `to` */
    unsigned takes;  /* the face regions that it moves, while its input has a value */
    unsigned yields; /* the rule is skipped if an earlier rule moves one of these regions */
    unsigned extra_count;
    anima_signal extra_inputs[2]; /* further inputs; the largest of all counts */
} anima_rule;

/* In order of priority: a parameter follows the first of its rules that applies. */
typedef ANIMA_LIST(anima_rule) anima_rules;

/* Replaces the rules with those for this model. They borrow from the model and the settings.
 * Returns false when memory runs out. */
bool anima_rules_make(const anima_model *model, const anima_mapping_settings *tuning,
                      anima_rules *rules);

float anima_rule_apply(const anima_rule *rule, float input);

/* The shape or preset that a parameter is named for, or ANIMA_NO_SIGNAL. */
anima_signal anima_param_weight(const anima_param *param);

/* Works out signals from a Live2D avatar's parameters, by reversing the standard mapping. */
void anima_signals_from_live2d(const anima_model *model, const float *values,
                               anima_signals *signals);

#endif
