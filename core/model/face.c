/* Applies VRM's rules for expressions and gaze to a row. */
#include "core/model/face.h"

#include "core/base/maths.h"

/* Maps a gaze from -1 to 1, keeping its sign. */
static float map_gaze(float gaze, const anima_range_map *positive, const anima_range_map *negative)
{
    const anima_range_map *map = gaze > 0 ? positive : negative;
    float degrees = fabsf(gaze) * ANIMA_FULL_GAZE;
    if (!(degrees > 0))
        return 0;
    float mapped = degrees < map->input ? map->output * (degrees / map->input) : map->output;
    return gaze > 0 ? mapped : -mapped;
}

static void add_to_preset(float *value, float amount)
{
    *value = anima_clamp(*value + fabsf(amount), 0, 1);
}

void anima_face_look(const anima_face *face, float x, float y, float *values)
{
    const anima_gaze *gaze = &face->gaze;
    if (gaze->type == ANIMA_GAZE_NONE)
        return;

    /* With eye bones, the presets hold the unmapped gaze, since each eye has its own map. */
    if (gaze->type == ANIMA_GAZE_BY_EXPRESSION) {
        x = map_gaze(x, &gaze->outward, &gaze->outward);
        y = map_gaze(y, &gaze->upward, &gaze->downward);
    }
    add_to_preset(&values[x > 0 ? gaze->left : gaze->right], x);
    add_to_preset(&values[y > 0 ? gaze->up : gaze->down], y);
}

void anima_face_resolve(const anima_face *face, float *values)
{
    float overridden[ANIMA_FACE_OTHER + 1] = {0};
    for (uint32_t i = 0; i < face->expression_count; i++) {
        const anima_face_expression *expression = &face->expressions[i];
        values[i] = expression->binary ? (float)(values[i] > 0.5F) : anima_clamp(values[i], 0, 1);
        for (int kind = 0; values[i] > 0 && kind < ANIMA_FACE_OTHER; kind++)
            if (expression->overrides[kind] != ANIMA_OVERRIDE_NONE)
                overridden[kind] +=
                    expression->overrides[kind] == ANIMA_OVERRIDE_BLOCK ? 1 : values[i];
    }
    for (uint32_t i = 0; i < face->expression_count; i++) {
        const anima_face_expression *expression = &face->expressions[i];
        float amount = overridden[expression->kind];
        if (amount > 0)
            values[i] = expression->binary || amount >= 1 ? 0 : values[i] * (1 - amount);
        for (uint32_t b = 0; values[i] > 0 && b < expression->bind_count; b++)
            values[expression->binds[b].slot] += values[i] * expression->binds[b].weight;
    }
}

/* `yaw` is in degrees to the avatar's left, and `pitch` in degrees upward. */
static void turn_eye(const anima_eye *eye, float yaw, float pitch, anima_transform *local)
{
    if (eye->joint < 0 || (yaw == 0 && pitch == 0))
        return;
    double half_yaw = yaw * (ANIMA_PI / 360), half_pitch = pitch * (ANIMA_PI / 360);
    float turn[4] = {0, (float)anima_sin(half_yaw), 0, (float)anima_cos(half_yaw)};
    float tilt[4] = {(float)-anima_sin(half_pitch), 0, 0, (float)anima_cos(half_pitch)};
    float back[4], *rotation = local[eye->joint].r;
    anima_quat_invert(eye->frame, back);
    const float *const steps[] = {eye->frame, tilt, turn, back};
    for (int i = 0; i < 4; i++)
        anima_quat_multiply(steps[i], rotation, rotation);
    anima_quat_normalise(rotation);
}

void anima_face_turn_eyes(const anima_face *face, const float *values, anima_transform *local)
{
    const anima_gaze *gaze = &face->gaze;
    if (gaze->type != ANIMA_GAZE_BY_BONE)
        return;
    float across = values[gaze->left] - values[gaze->right];
    float pitch = map_gaze(values[gaze->up] - values[gaze->down], &gaze->upward, &gaze->downward);
    turn_eye(&gaze->left_eye, map_gaze(across, &gaze->outward, &gaze->inward), pitch, local);
    turn_eye(&gaze->right_eye, map_gaze(across, &gaze->inward, &gaze->outward), pitch, local);
}

bool anima_face_writes(const anima_face *face, uint32_t slot)
{
    return slot < face->param_count && face->written[slot];
}
