/* Records an avatar's row after each stage, and asks the stages what writes to a slot. */
#include "core/runtime/stage.h"

#include <stdlib.h>

struct anima_trace {
    anima_tick tick;
    float rows[]; /* one for each stage */
};

const char *anima_stage_name(unsigned stage)
{
    return stage < anima_stage_count && anima_stages[stage]->writers ? anima_stages[stage]->name
                                                                     : NULL;
}

bool anima_stage_holds(unsigned stage)
{
    return anima_stages[stage]->holds;
}

const char *anima_world_stage_name(const anima_world *world, unsigned stage)
{
    return stage < world->stage_count && world->stages[stage]->writers ? world->stages[stage]->name
                                                                       : NULL;
}

bool anima_world_stage_holds(const anima_world *world, unsigned stage)
{
    return world->stages[stage]->holds;
}

anima_status anima_trace_next_step(anima_avatar *avatar, anima_error *err)
{
    if (!avatar->trace) {
        size_t floats = (size_t)avatar->world->stage_count * avatar->model->row_size;
        avatar->trace = malloc(sizeof *avatar->trace + floats * sizeof(float));
        if (!avatar->trace)
            return anima_no_memory(err);
        avatar->trace->tick = INT64_MIN;
    }
    avatar->block->traced |= anima_lane_of(avatar);
    anima_mark_dirty(avatar);
    return ANIMA_OK;
}

void anima_trace_stage(const anima_step_context *step, size_t stage)
{
    size_t size = step->model->row_size;
    for (unsigned i = 0; i < step->count; i++) {
        anima_avatar *avatar = step->avatars[i];
        if (!(step->block->traced & anima_lane_of(avatar)))
            continue;
        const float *row =
            avatar->world->stages[stage] == &anima_store_stage ? avatar->stored : avatar->values;
        memcpy(&avatar->trace->rows[stage * size], row, size * sizeof *row);
        avatar->trace->tick = step->tick;
    }
}

const float *anima_traced_row(const anima_avatar *avatar, unsigned stage)
{
    if (!avatar->trace || avatar->trace->tick != avatar->world->tick - 1)
        return NULL;
    return &avatar->trace->rows[(size_t)stage * avatar->model->row_size];
}

size_t anima_stage_writers(const anima_avatar *avatar, unsigned stage, uint32_t slot,
                           anima_writer *writers, size_t capacity)
{
    anima_writers found = {.items = writers, .capacity = capacity};
    avatar->world->stages[stage]->writers(avatar, slot, &found);
    return found.count;
}
