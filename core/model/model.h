/* A model: everything that its avatars share.
 *
 * An importer makes one with anima_model_new, fills the source tables from its arena, and bakes
 * it. From then on it never changes, so threads may read it together. Retain and release on one
 * thread at a time.
 *
 * Every number that an avatar animates has a slot in a row of floats:
 *
 *     | parameters | part opacities | model opacity | pose selectors | pose opacities | padding |
 */
#ifndef ANIMA_MODEL_MODEL_H
#define ANIMA_MODEL_MODEL_H

#include "core/base/arena.h"
#include "core/base/list.h"
#include "core/base/names.h"
#include "core/model/bone_map.h"
#include "core/model/clip.h"
#include "core/model/face.h"
#include "core/model/pendulums.h"
#include "core/model/rig.h"
#include "core/model/vtube.h"

#include <float.h>

enum { ANIMA_MAX_PARAMS = 16384, ANIMA_MAX_PARTS = 16384, ANIMA_MAX_WARNINGS = 1000 };

enum { ANIMA_MAX_ASSETS = 16384 };

/* Rows are padded to this many floats, the widest vector that a kernel uses. */
enum { ANIMA_PACK = 16 };

#define ANIMA_NO_SLOT UINT32_MAX

/* The minimum, negated, or the maximum of a parameter that has no limit. */
#define ANIMA_UNBOUNDED FLT_MAX

typedef enum {
    ANIMA_LIVE2D,
    ANIMA_GLTF,
    ANIMA_VRM,
    ANIMA_CLIP_FILE, /* clips for other models; no avatar can be made of it */
} anima_format;

typedef struct {
    const char *id;
    const char *name, *group; /* for display; NULL if the model gives none */
    float min, max, initial;
    bool repeats;    /* wraps around instead of stopping at its bounds */
    bool shuts_eye;  /* 1 is shut and 0 open, as in VRM; a Live2D eye is the reverse */
    bool only_steps; /* set by baking: every clip jumps it, so a renderer must not interpolate */
    bool inert;      /* moves nothing that is drawn, as a VRM expression with no binds */
    /* A second name, or NULL. Parameters that share an alias are adjacent, and the alias means all
     * of them. That happens when a file has several blend shapes of one name and moves them
     * differently. */
    const char *alias;
} anima_param;

/* The parameter's alias, or else its id. For a blend shape, that is the name without its joint. */
static inline const char *anima_param_bare_name(const anima_param *param)
{
    return param->alias ? param->alias : param->id;
}

typedef struct {
    const char *id, *name;
    float initial;
} anima_part;

/* A list of slots, or sometimes of joints. */
typedef struct {
    uint32_t *slots;
    uint32_t count;
} anima_slots;

static inline bool anima_slots_have(anima_slots slots, uint32_t slot)
{
    for (uint32_t i = 0; i < slots.count; i++)
        if (slots.slots[i] == slot)
            return true;
    return false;
}

typedef struct {
    uint32_t first, count;
} anima_slot_range;

/* The vowels are aa, ih, ou, ee and oh. */
enum { ANIMA_VOWEL_COUNT = 5 };

typedef enum { ANIMA_ADD, ANIMA_MULTIPLY, ANIMA_OVERWRITE } anima_blend_mode;

typedef struct {
    uint32_t slot;
    anima_blend_mode blend;
    float value;
    float scale, offset; /* set by baking: at full weight, v becomes v·scale + offset */
} anima_expression_term;

typedef struct {
    const char *name; /* unique in its model */
    const char *file; /* relative to the model's folder, or NULL */
    double fade_in, fade_out;
    /* At most one term for each slot. Baking drops the terms that do nothing. */
    anima_expression_term *terms;
    uint32_t term_count;
} anima_expression;

/* One entry of a motion group. */
typedef struct {
    int32_t clip;             /* index in the model's clips; -1 if this entry was skipped */
    double fade_in, fade_out; /* or ANIMA_UNSET */
    const char *sound;        /* a file for the renderer to play; may be NULL */
} anima_group_entry;

typedef struct {
    const char *name;
    anima_group_entry *entries;
    uint32_t entry_count;
} anima_group;

/* A second name for the clip or expression at `index`. An alias that is already taken is
 * ignored. */
typedef struct {
    const char *name;
    uint32_t index;
} anima_alias;

typedef struct {
    uint32_t part;
    uint32_t *links; /* other parts, which copy this part's opacity */
    uint32_t link_count;
} anima_pose_member;

/* Live2D's pose: groups of parts, of which each group shows one at a time. Motions choose the part
 * by writing its selector slot. */
typedef struct {
    anima_pose_member *members; /* every group's, one group after another */
    uint32_t *group_sizes;      /* each at least 1 */
    uint32_t member_count, group_count;
    double fade_in;
} anima_pose_groups;

/* Tells a renderer which slot holds the weight of one morph target of one node. */
typedef struct {
    uint32_t slot, node, target;
} anima_shape_use;

typedef struct {
    const char *text;
    uint32_t repeats;     /* how often it arose, from 1 */
    uint32_t place_bytes; /* length of the prefix that says where; repeats may differ in it */
} anima_warning;

/* A file that the model names, and that was there when it was loaded. */
typedef struct {
    const char *reference; /* as the main file spells it, tidied; it may start with "../" */
    const char *path;      /* for anima_file_open. Never shown to clients. */
} anima_asset;

typedef struct anima_model {
    anima_arena arena; /* owns everything below, except lists and name tables */
    uint32_t references;

    /* Source tables, filled by the importer. */
    const char *name;
    const char *path; /* of its main file, on disk; NULL if built in. Never shown to clients. */
    anima_format format;
    uint64_t digest;        /* of all bytes read; models with equal digests animate alike */
    uint64_t assets_digest; /* of the assets; 0 until anima_assets_digest sets it */
    anima_param *params;
    anima_part *parts;
    anima_clip *clips;
    anima_group *groups;
    anima_expression *expressions;
    uint32_t param_count, part_count, clip_count, group_count, expression_count;
    ANIMA_LIST(anima_alias) clip_aliases, expression_aliases;
    const char *idle;        /* the group or motion that plays by default, or NULL */
    anima_slots eyes, lips;  /* the parameters that the model's files list for them */
    anima_slots blink_eyes;  /* `eyes`, or else the standard eye parameters that it has */
    anima_slots speech_lips; /* `lips`, or else the standard mouth parameters that it has */
    anima_pendulums physics;
    anima_pose_groups pose;
    anima_rig rig;
    anima_vtube vtube;
    const anima_face *face; /* NULL unless VRM */
    anima_shape_use *shape_uses;
    uint32_t shape_use_count;
    ANIMA_LIST(anima_warning) warnings;
    ANIMA_LIST(anima_asset) assets; /* the main file first */
    anima_names asset_names;        /* from each asset's reference to its path */

    /* Made by anima_model_index. */
    anima_names param_names, part_names, joint_names;

    /* Made by anima_model_bake. */
    uint32_t row_size;                 /* slots with padding: a multiple of ANIMA_PACK */
    const float *low, *high, *initial; /* a row each: the slots' bounds and defaults */
    bool any_repeats, any_channels;
    struct anima_motion *motions; /* one for each clip */
    anima_names playlists, expression_names;
    const struct anima_physics_plan *physics_plan; /* NULL if physics moves nothing */

    /* Filled by the importer: from each name that means a file that could not be read, to the text
     * "<file>: <fault>". */
    anima_names motion_faults, expression_faults;

    /* Filled by the glTF importer: the slots that shape each vowel. All five are set, or none. */
    anima_slots vowels[ANIMA_VOWEL_COUNT];

    /* Made by anima_model_index. */
    anima_names param_aliases;   /* from each alias to its anima_slot_range */
    const uint32_t *node_joints; /* for each node of the file, its joint or ANIMA_NO_SLOT */
    uint32_t node_count;

    /* Filled by the importer. */
    const char *side_file;                /* the name that its side file has, or would have */
    const anima_bone_report *bone_report; /* NULL for Live2D */

    const struct anima_rest_pack *rest_pose; /* made by anima_model_bake: see joint_packs.h */
} anima_model;

/* An empty model with one reference, or NULL when memory runs out. Copies the name. */
anima_model *anima_model_new(const char *name, anima_format format);
anima_model *anima_model_retain(anima_model *model);
void anima_model_release(anima_model *model); /* NULL is allowed */

/* Adds a warning about the model's files. Repeating a text only raises that warning's count. */
anima_status anima_model_warn(anima_model *model, anima_error *err, const char *format, ...)
    ANIMA_PRINTF(3);

/* Warns of a curve whose id the model lacks. Each id gets one warning, which names the first
 * file. */
anima_status anima_model_warn_of_unknown(anima_model *model, const char *file, const char *kind,
                                         const char *id, anima_error *err);

/* Builds the name tables. Call it once the parameters, parts and joints are final; an earlier call
 * lets an importer look up the joints that it has named. If two have the same name, the first is
 * the one found. */
anima_status anima_model_index(anima_model *model, anima_error *err);

/* Call last. Builds the rows, binds each clip, names the motions and plans the physics. A curve
 * for an id that the model lacks gets a warning. */
anima_status anima_model_bake(anima_model *model, anima_error *err);

/* The parameters that a name means: one for an id or for <joint>/<shape>, any number for an alias,
 * and none for an unknown name. */
anima_slot_range anima_model_params(const anima_model *model, const char *name);

/* These look up a parameter's slot (the first, for an alias), a part's index and a joint's index.
 * They return ANIMA_NO_SLOT for an unknown name. A joint is also found by its humanoid bone, and as
 * node/<its index in the file>. */
uint32_t anima_model_param(const anima_model *model, const char *id);
uint32_t anima_model_part(const anima_model *model, const char *id);
uint32_t anima_model_joint(const anima_model *model, const char *name);

/* The index in pose.members of the part with this id, or ANIMA_NO_SLOT. */
uint32_t anima_pose_member_of(const anima_model *model, const char *part_id);

/* The next four give slots in the sections of a row that follow the parameters. */
static inline uint32_t anima_part_slot(const anima_model *model, uint32_t part)
{
    return model->param_count + part;
}

static inline uint32_t anima_opacity_slot(const anima_model *model)
{
    return model->param_count + model->part_count;
}

static inline uint32_t anima_selector_slot(const anima_model *model, uint32_t pose_member)
{
    return anima_opacity_slot(model) + 1 + pose_member;
}

static inline uint32_t anima_pose_opacity_slot(const anima_model *model, uint32_t pose_member)
{
    return anima_selector_slot(model, model->pose.member_count) + pose_member;
}

#endif
