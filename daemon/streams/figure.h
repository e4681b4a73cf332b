/* An avatar as the codec sees it: a description, and a row of numbers. */
#ifndef ANIMA_DAEMON_STREAMS_FIGURE_H
#define ANIMA_DAEMON_STREAMS_FIGURE_H

#include "core/anima.h"
#include "protocol/description.h"
#include "protocol/frame.h"

/* The description lives in the arena and borrows the avatar's names. False if memory runs out. */
bool anima_figure_describe(const anima_avatar *avatar, anima_arena *arena,
                           anima_description *description);

/* Follows the avatar of one name through a world. A zeroed one has seen none. */
typedef struct {
    const anima_avatar *avatar; /* as of the world's `revision`; NULL if there was none */
    uint64_t revision;
    anima_model *model; /* retained, so that no later model can have its address */
    uint64_t outline;
} anima_sitter;

static inline const anima_avatar *anima_sitter_find(anima_sitter *sitter, const anima_world *world,
                                                    const char *name)
{
    uint64_t revision = anima_world_revision(world);
    if (sitter->revision != revision) {
        sitter->avatar = anima_world_find(world, name);
        sitter->revision = revision;
    }
    return sitter->avatar;
}

/* Whether the avatar just found may have another description than when this was last asked. */
bool anima_sitter_has_changed(anima_sitter *sitter);
void anima_sitter_clear(anima_sitter *sitter);

/* Fills a row, as the description lays it out, from the newest frame. */
void anima_figure_gather(const anima_avatar *avatar, float *row);

/* Adds the description, as the binary format has it. */
void anima_figure_put_description(const anima_avatar *avatar, anima_out *out);

/* The very text of the JSON frame that the row was gathered from. */
void anima_figure_write_frame(const anima_origin *origin, const anima_description *description,
                              const float *row, anima_out *out);

#endif
