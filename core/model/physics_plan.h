/* The chains of a model, rearranged into the order in which the kernel steps them.
 *
 * Chains that read none of each other's outputs form a wave. Within a wave their links are
 * interleaved, root to tip, so that the processor always has independent work; and chains with the
 * same inputs hang from one root. Links below a chain's last output are left out. */
#ifndef ANIMA_MODEL_PHYSICS_PLAN_H
#define ANIMA_MODEL_PHYSICS_PLAN_H

#include "core/model/model.h"

#define ANIMA_NO_INDEX UINT32_MAX

/* A parameter that physics reads. */
typedef struct {
    uint32_t slot;
    float low, high, middle, inverse_half_range;
} anima_plan_source;

/* One input of a root: adds rest + z·(z > 0 ? above : below) to an axis, with z from -1 to 1. */
typedef struct {
    uint32_t source;
    anima_axis axis;
    float rest, above, below;
} anima_plan_term;

/* The top of one or more chains. The plan numbers its nodes with the roots first, then the
 * links. */
typedef struct {
    uint32_t first_term, term_count;
} anima_plan_root;

typedef struct {
    uint32_t root, parent; /* node numbers */
    uint32_t level_end;    /* no link between here and this index hangs from another */
    float radius, acceleration, delay;
    float mobility; /* 0 with no delay */
    float snap;     /* an x nearer to 0 than this becomes 0 */
    float depth;    /* its y at rest */
    uint32_t group;
} anima_plan_link;

typedef struct {
    uint32_t node, parent, grandparent; /* a first link has ANIMA_NO_INDEX as grandparent */
    uint32_t slot;
    uint32_t source; /* the source through which a later chain reads it, or ANIMA_NO_INDEX */
    float sign;      /* 0 for the types that give no value */
    float scale, weight, low, high;
    uint32_t group;
    bool leads_four; /* this output and the next three overwrite four adjacent slots */
    bool pointlike;  /* one of its two links has no length, and so no direction */
} anima_plan_output;

/* The indices at which a wave's roots, links and outputs end. */
typedef struct {
    uint32_t root_end, link_end, output_end;
} anima_plan_wave;

typedef struct anima_physics_plan {
    anima_plan_source *sources;
    anima_plan_term *terms;
    anima_plan_root *roots;
    anima_plan_link *links;
    anima_plan_output *outputs; /* in file order */
    anima_plan_wave *waves;
    uint32_t source_count, term_count, root_count, link_count, output_count, wave_count;
    uint32_t group_count; /* the model's */
} anima_physics_plan;

/* Builds model->physics_plan in the model's arena. It stays NULL if physics moves nothing. */
anima_status anima_plan_physics(anima_model *model, anima_error *err);

#endif
