/* What an avatar can play beyond its model's motions: clips and blends that commands defined, and
 * motions borrowed from other models. */
#ifndef ANIMA_RUNTIME_DEFINITIONS_H
#define ANIMA_RUNTIME_DEFINITIONS_H

#include "core/runtime/types.h"

enum { ANIMA_MAX_BLEND_POINTS = 64, ANIMA_MAX_BLEND_MOTIONS = 256, ANIMA_MAX_BLEND_DEPTH = 8 };

typedef struct {
    const anima_playlist *playlist; /* a motion or a blend; for a group, its first entry counts */
    float position[2];
} anima_blend_point;

typedef struct {
    const anima_motion *motion;
    float weight;
} anima_blend_leaf;

typedef struct anima_blend {
    anima_blend_point *points;
    uint32_t point_count, dimensions;
    float position[2];
    /* Nested blends flattened: the motions with any weight, heaviest first, summing to 1. */
    anima_blend_leaf *leaves;
    uint32_t leaf_count, leaf_capacity;
    double duration, lap; /* seconds: the weighted means over the leaves */
} anima_blend;

/* A clip that a command brought, shared by the definitions made from it. */
typedef struct {
    anima_arena arena; /* owns the clip and the document */
    anima_clip clip;
    const char *document; /* the text that it was read from, for the host to export; may be NULL */
    uint32_t references;
    uint64_t stamp; /* unique in the world that first defines a motion from it; 0 until then */
    /* What anima_given_clip_bind has made, until a definition takes it; or NULL. */
    struct anima_defined_motion *bound;
    const anima_model *bound_to;
    void (*on_free)(void *context); /* optional, for the host */
    void *context;
} anima_given_clip;

/* Returns an empty clip with one reference, or NULL when memory runs out. Fill it, pass it to
 * anima_define_motion, and release it. */
anima_given_clip *anima_given_clip_new(void);
void anima_given_clip_release(anima_given_clip *given);

/* Binds the clip to a model ahead of anima_define_motion, unless it is bound to that already. Any
 * thread may do this with a clip that is its own. The model must last until the clip is defined,
 * bound again or freed. */
anima_status anima_given_clip_bind(anima_given_clip *given, const anima_model *model,
                                   anima_error *err);

/* The memory that a clip takes, with its document and with what it is bound as. */
size_t anima_given_clip_bytes(const anima_given_clip *given);

/* Lets a serialized avatar refer to clips that its reader has from elsewhere, in place of holding
 * their documents. To use it, make it the `context` of the writer's and the reader's archives. */
typedef struct anima_clip_references {
    /* Returns a text that does not start with `{` and lasts until the next call; or NULL to have
     * the document written. `name` is the definition's. */
    const char *(*refer_to)(struct anima_clip_references *self, const char *name,
                            const anima_given_clip *given);
    /* Gives a reference to the clip. The caller releases *given even after a failure. */
    anima_status (*find)(struct anima_clip_references *self, const char *reference,
                         anima_given_clip **given, anima_error *err);
} anima_clip_references;

typedef struct anima_defined_motion {
    anima_given_clip *given;
    anima_arena arena; /* owns the motion */
    anima_motion motion;
    struct anima_defined_motion *older; /* earlier versions, kept while plays still use them */
} anima_defined_motion;

typedef struct {
    anima_playlist playlist; /* holds only `entry`, and owns its name */
    anima_entry entry;
    anima_defined_motion *motion; /* NULL if the definition is a blend */
    anima_blend blend;
} anima_definition;

typedef ANIMA_LIST(anima_definition *) anima_definitions;

anima_definition *anima_definition_find(const anima_avatar *avatar, const char *name); /* or NULL */

/* What a definition counts as, besides its clips. It is the most that a blend takes. */
enum {
    ANIMA_DEFINITION_BYTES = sizeof(anima_definition) +
                             ANIMA_MAX_BLEND_POINTS * sizeof(anima_blend_point) +
                             ANIMA_MAX_BLEND_MOTIONS * sizeof(anima_blend_leaf)
};

/* The memory that definitions take: those of one avatar, those of all, and the part of an avatar's
 * that defining `name` again is sure to free. */
size_t anima_avatar_defined_bytes(const anima_avatar *avatar);
size_t anima_world_defined_bytes(const anima_world *world);
size_t anima_replaced_bytes(const anima_avatar *avatar, const char *name);

/* Finds what `name` means: one of the avatar's definitions, or else a motion of its model. If
 * `from` names another model, it is that model's motion, retargeted or bound by name. Fails with
 * the nearest known name. The playlist lasts until a model is reloaded or the name is undefined. */
anima_status anima_avatar_playlist(anima_avatar *avatar, const char *name, const char *from,
                                   const anima_playlist **playlist, anima_error *err);

/* As anima_avatar_playlist, but changed as `variant` says. That needs a humanoid. */
anima_status anima_avatar_variant(anima_avatar *avatar, const char *name, const char *from,
                                  anima_variant variant, const anima_playlist **playlist,
                                  anima_error *err);

/* Retains the clip. A name that is defined again changes at once in blends and in plays that loop,
 * hold or are paused. A play that ends by itself finishes with the clip that it began with. */
anima_status anima_define_motion(anima_avatar *avatar, const char *name, anima_given_clip *given,
                                 const anima_motion **motion, anima_error *err);

/* `dimensions` is 1 or 2. A new blend starts at its first point, and a blend that is defined again
 * keeps its position. */
anima_status anima_define_blend(anima_avatar *avatar, const char *name,
                                const anima_blend_point *points, uint32_t count,
                                uint32_t dimensions, anima_error *err);

/* Fails with the nearest known name. */
anima_status anima_blend_find(const anima_avatar *avatar, const char *name,
                              const anima_blend **blend, anima_error *err);

/* Sets a blend's position. Plays of the blend, and of blends that contain it, keep their phase. */
void anima_blend_move(anima_avatar *avatar, const anima_blend *blend, const float position[2]);

/* Removes a definition. Refused while a play, a layer or a blend uses it. */
anima_status anima_undefine(anima_avatar *avatar, const char *name, anima_error *err);

#endif
