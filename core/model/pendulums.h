/* Physics as a physics3 file describes it, with ids already turned into slots. */
#ifndef ANIMA_MODEL_PENDULUMS_H
#define ANIMA_MODEL_PENDULUMS_H

#include <stdbool.h>
#include <stdint.h>

#define ANIMA_MAX_PHYSICS_FPS 1000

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
} anima_chain;

typedef struct {
    float fps; /* steps a second, at most ANIMA_MAX_PHYSICS_FPS; 0 for one step a tick */
    anima_chain *chains;
    uint32_t chain_count;
} anima_pendulums;

#endif
