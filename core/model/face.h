/* The face of a VRM model: rules between its expressions, their blend shapes, and its gaze.
 * Expressions and shapes are all parameters, so `values` is an avatar's row. Nothing allocates. */
#ifndef ANIMA_MODEL_FACE_H
#define ANIMA_MODEL_FACE_H

#include "core/model/rig.h"

typedef struct anima_face anima_face;

/* Aims the eyes at a point from -1 to 1 on each axis, x as Live2D's ParamEyeBallX and y upward,
 * on a model that looks by expression: adds to the look presets. */
void anima_face_look(const anima_face *face, float x, float y, float *values);

/* Applies isBinary and the overrides to the expressions, then adds each one's shapes. */
void anima_face_resolve(const anima_face *face, float *values);

/* On a model that looks by bone, turns the eye joints by the resolved look presets. */
void anima_face_turn_eyes(const anima_face *face, const float *values, anima_transform *local);

/* Whether the rules can change this parameter. */
bool anima_face_writes(const anima_face *face, uint32_t slot);

#endif
