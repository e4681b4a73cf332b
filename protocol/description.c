/* Lays out a row, and gives the resolution at which each of its numbers is sent. */
#include "protocol/description.h"

#include <math.h>

enum {
    OPACITY_SHIFT = -10,
    PLACE_SHIFT = -14,
    CHANNEL_SHIFT = -12,
    ROTATION_SHIFT = -12,
    SCALE_SHIFT = -16, /* fine, since rigs made in centimetres have a scale of 0.01 throughout */
};

anima_row_layout anima_layout_of(const anima_description *description)
{
    anima_row_layout layout = {.parts = description->param_count};
    layout.opacity = layout.parts + description->part_count;
    layout.place = layout.opacity + 1;
    layout.channels = layout.place + (description->placed ? ANIMA_PLACE_WIDTH : 0);
    layout.joints = layout.channels;
    for (uint32_t i = 0; i < description->channel_count; i++)
        layout.joints += description->channels[i].width;
    layout.props = layout.joints + description->joint_count * ANIMA_TRANSFORM_WIDTH;
    layout.width = layout.props + description->prop_count * ANIMA_TRANSFORM_WIDTH;
    return layout;
}

static float *fill(float *steps, uint32_t count, int shift)
{
    float step = ldexpf(1, shift);
    for (uint32_t i = 0; i < count; i++)
        steps[i] = step;
    return steps + count;
}

void anima_steps_of(const anima_description *description, float *steps)
{
    anima_row_layout layout = anima_layout_of(description);
    for (uint32_t i = 0; i < description->param_count; i++)
        steps = fill(steps, 1, description->params[i].shift);
    steps = fill(steps, layout.place - layout.parts, OPACITY_SHIFT);
    steps = fill(steps, layout.channels - layout.place, PLACE_SHIFT);
    steps = fill(steps, layout.joints - layout.channels, CHANNEL_SHIFT);
    for (uint32_t i = 0; i < description->joint_count + description->prop_count; i++) {
        steps = fill(steps, 3, description->translation_shift);
        steps = fill(steps, 4, ROTATION_SHIFT);
        steps = fill(steps, 3, SCALE_SHIFT);
    }
}

int8_t anima_shift_for_range(double range)
{
    int8_t shift = 0;
    for (double error = 0.5; range > 0 && error * 2000 >= range && shift > ANIMA_MIN_SHIFT; shift--)
        error /= 2;
    return shift;
}
