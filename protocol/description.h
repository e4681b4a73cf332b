/* A description says what the numbers of an avatar's poses mean, and how finely each is sent. A
 * pose is one row:
 *
 *     | parameters | parts | opacity | place | channels | joints | props |
 */
#ifndef ANIMA_PROTOCOL_DESCRIPTION_H
#define ANIMA_PROTOCOL_DESCRIPTION_H

#include <stdbool.h>
#include <stdint.h>

/* A place is x, y, scale and rotation. A joint or a prop is t[3], r[4] and s[3]. */
enum { ANIMA_PLACE_WIDTH = 4, ANIMA_TRANSFORM_WIDTH = 10, ANIMA_MAX_CHANNEL_WIDTH = 4 };

/* A number is sent in steps of 2^shift. */
enum { ANIMA_MIN_SHIFT = -100 };

typedef struct {
    const char *id;
    float min, max; /* if bounded */
    int8_t shift;
    bool bounded, repeats, only_steps;
} anima_described_param;

typedef struct {
    const char *name;
    uint8_t width;
    bool boolean;
} anima_described_channel;

typedef struct {
    const char *name;
    const char *bone; /* its humanoid bone, or "" */
    int32_t parent;   /* an earlier joint, or -1 */
} anima_described_joint;

typedef struct {
    const char *avatar, *model;
    anima_described_param *params;
    const char **parts;
    anima_described_channel *channels;
    anima_described_joint *joints;
    const char **props;
    uint32_t param_count, part_count, channel_count, joint_count, prop_count;
    int8_t translation_shift;
    bool placed;
} anima_description;

/* Where each section of a row starts. The parameters start at 0. */
typedef struct {
    uint32_t parts, opacity, place, channels, joints, props;
    uint32_t width; /* of the whole row */
} anima_row_layout;

anima_row_layout anima_layout_of(const anima_description *description);

/* Fills a row with each number's step. */
void anima_steps_of(const anima_description *description, float *steps);

/* The coarsest shift, up to 0, whose error is under 1/2000 of a range. */
int8_t anima_shift_for_range(double range);

#endif
