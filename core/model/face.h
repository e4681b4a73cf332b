/* The face of a VRM model: rules between its expressions, their blend shapes, and its gaze.
 * Expressions and shapes are all parameters, so `values` is an avatar's row. Nothing allocates. */
#ifndef ANIMA_MODEL_FACE_H
#define ANIMA_MODEL_FACE_H

#include "core/model/rig.h"

/* The angle from straight ahead, in degrees, that a gaze of 1 stands for. */
#define ANIMA_FULL_GAZE 90.0F

/* The kinds of preset that programs drive, and that other expressions may override. */
typedef enum {
    ANIMA_FACE_BLINK,
    ANIMA_FACE_MOUTH,
    ANIMA_FACE_LOOK,
    ANIMA_FACE_OTHER, /* emotions and custom expressions; also the count of the kinds above */
} anima_face_kind;

typedef enum { ANIMA_OVERRIDE_NONE, ANIMA_OVERRIDE_BLOCK, ANIMA_OVERRIDE_BLEND } anima_override;

typedef struct {
    uint32_t slot; /* of a shape */
    float weight;
} anima_face_bind;

typedef struct {
    anima_face_kind kind;
    bool binary;
    anima_override overrides[ANIMA_FACE_OTHER]; /* by kind; none for its own kind */
    anima_face_bind *binds;
    uint32_t bind_count;
} anima_face_expression;

/* A gaze of `input` degrees or more gives `output`, and a smaller gaze gives a share of it. The
 * output is in degrees for eyes that turn by bone, and is a weight for eyes that turn by
 * expression. */
typedef struct {
    float input, output;
} anima_range_map;

typedef struct {
    int32_t joint;  /* -1 if the model has none */
    float frame[4]; /* the rest rotation of its parent: see anima_rig_neutral_frame */
} anima_eye;

typedef enum { ANIMA_GAZE_NONE, ANIMA_GAZE_BY_EXPRESSION, ANIMA_GAZE_BY_BONE } anima_gaze_type;

/* Left and right are the avatar's own. */
typedef struct {
    anima_gaze_type type;
    uint32_t left, right, up, down; /* the look presets' slots */
    anima_range_map inward, outward, upward, downward;
    anima_eye left_eye, right_eye;
} anima_gaze;

typedef struct anima_face {
    anima_face_expression *expressions; /* the model's first parameters, in the same order */
    uint32_t expression_count;
    anima_gaze gaze;
    bool *written; /* for each parameter, whether the rules can change it */
    uint32_t param_count;
} anima_face;

/* Aims the eyes by adding to the look presets, whether the model looks by bone or by expression.
 * Each axis runs from -1 to 1: x toward the viewer's right, as ParamEyeBallX does, and y upward. */
void anima_face_look(const anima_face *face, float x, float y, float *values);

/* Applies isBinary and the overrides to the expressions, then adds each expression to its
 * shapes. */
void anima_face_resolve(const anima_face *face, float *values);

/* On a model that looks by bone, turns the eye joints further by the resolved look presets. */
void anima_face_turn_eyes(const anima_face *face, const float *values, anima_transform *local);

/* Whether the rules can change this parameter. */
bool anima_face_writes(const anima_face *face, uint32_t slot);

#endif
