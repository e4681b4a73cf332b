/* Live2D physics as a physics3 file describes it, with ids already turned into slots.
 *
 * A chain is a pendulum of several vertices. Its inputs are parameters that move its root, and its
 * outputs write the angles of its links to other parameters. */
#ifndef ANIMA_MODEL_PENDULUMS_H
#define ANIMA_MODEL_PENDULUMS_H

#include <stdbool.h>
#include <stdint.h>

#define ANIMA_MAX_PHYSICS_FPS 1000
#define ANIMA_MAX_PHYSICS_LEVEL 10
enum { ANIMA_MAX_PHYSICS_GROUPS = 1024 };

typedef enum { ANIMA_AXIS_X, ANIMA_AXIS_Y, ANIMA_AXIS_ANGLE, ANIMA_AXES } anima_axis;

typedef struct {
    uint32_t slot;
    anima_axis axis;
    float weight; /* percent */
    bool reflect;
} anima_chain_input;

typedef struct {
    uint32_t slot;
    anima_axis axis;
    uint32_t vertex; /* from 1 to the chain's last */
    float scale;
    float weight; /* percent */
    bool reflect;
} anima_chain_output;

typedef struct {
    float mobility, delay, acceleration, radius;
} anima_vertex;

typedef struct {
    float minimum, middle, maximum; /* as in the file, where the middle is called Default */
} anima_normalisation;

typedef struct {
    anima_chain_input *inputs;
    anima_chain_output *outputs;
    anima_vertex *vertices; /* the root comes first */
    uint32_t input_count, output_count, vertex_count;
    anima_normalisation position, angle;
    uint32_t group; /* the number of its physics group; 0 for none */
} anima_chain;

/* Physics groups are numbered from 1. Where a group is asked for, 0 stands for the whole model. */
enum { ANIMA_OVERALL = 0 };

/* For the whole model, the strength multiplies every output, and the wind is the peak force of the
 * gusts. For a group, the strength multiplies the overall strength, and the wind multiplies both
 * the steady wind and the gusts. */
typedef enum {
    ANIMA_PHYSICS_STRENGTH,
    ANIMA_PHYSICS_WIND,
    ANIMA_PHYSICS_FACTORS
} anima_physics_factor;

typedef struct {
    bool given;
    float value; /* from 0 to ANIMA_MAX_PHYSICS_LEVEL */
} anima_physics_level;

/* The chains that share an Id. In the files that Live2D's editor writes, each group is one
 * chain. */
typedef struct {
    const char *id;
    const char *name; /* for display; may be NULL */
    anima_physics_level presets[ANIMA_PHYSICS_FACTORS];
} anima_physics_group;

typedef struct {
    float fps; /* steps a second, at most ANIMA_MAX_PHYSICS_FPS; 0 for one step a tick */
    anima_chain *chains;
    uint32_t chain_count;
    uint32_t group_count;
    anima_physics_group *groups;
    /* The overall levels that the model's avatars have until a command changes them. */
    anima_physics_level presets[ANIMA_PHYSICS_FACTORS];
    bool starts_off; /* physics is off unless `avatar.spawn` turns it on */
} anima_pendulums;

/* The level that leaves physics as it was authored. */
static inline float anima_physics_neutral(uint32_t group, anima_physics_factor factor)
{
    return group == ANIMA_OVERALL && factor == ANIMA_PHYSICS_WIND ? 0 : 1;
}

/* The level that the model's files give, or else the neutral level. */
float anima_physics_preset(const anima_pendulums *physics, uint32_t group,
                           anima_physics_factor factor);

/* The number of the group with this id, or 0 if there is none. */
uint32_t anima_physics_group_named(const anima_pendulums *physics, const char *id);

#endif
