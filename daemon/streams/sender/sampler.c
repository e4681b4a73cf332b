/* Samples an avatar's snapshots, and caches their encodings. */
#include "daemon/streams/sender/sampler.h"

#include "protocol/codec/encoder.h"

#include <string.h>

anima_sampler *anima_sampler_join(anima_sampler **list, double rate, bool binary)
{
    anima_sampler *sampler = *list;
    while (sampler && (sampler->rate != rate || sampler->binary != binary))
        sampler = sampler->next;
    if (!sampler) {
        sampler = malloc(sizeof *sampler);
        if (!sampler)
            return NULL;
        *sampler = (anima_sampler){.next = *list, .rate = rate, .binary = binary};
        *list = sampler;
    }
    sampler->users++;
    return sampler;
}

static void free_rows(anima_sampler *sampler)
{
    free(sampler->steps);
    sampler->steps = NULL;
    sampler->form = 0;
    anima_history_free(&sampler->history);
}

void anima_sampler_leave(anima_sampler **list, anima_sampler *sampler)
{
    if (!sampler || --sampler->users > 0)
        return;
    while (*list != sampler)
        list = &(*list)->next;
    *list = sampler->next;
    free_rows(sampler);
    anima_snapshot_release(sampler->snapshot);
    for (size_t i = 0; i < ANIMA_COUNT(sampler->encodings); i++)
        anima_out_free(&sampler->encodings[i]);
    free(sampler);
}

static bool make_rows(anima_sampler *sampler, const anima_shared_description *shared,
                      anima_sampler_context *context)
{
    free_rows(sampler);
    context->work += ANIMA_WORK_TO_DESCRIBE * shared->width;
    if (!sampler->binary)
        return true;
    sampler->steps = malloc(shared->width * sizeof *sampler->steps);
    if (!sampler->steps || !ANIMA_RESERVE(&context->row, shared->width))
        return false;
    anima_steps_of(&shared->description, sampler->steps);
    return anima_history_init(&sampler->history, shared->width);
}

/* Adds the newest sample to the history, unless it rounds to the pose that is already there. */
static bool push_row(anima_sampler *sampler, bool even_if_same, int64_t *row)
{
    size_t size = sampler->history.width * sizeof *row;
    anima_quantise(sampler->snapshot->row, sampler->steps, sampler->history.width, row);
    if (!even_if_same && memcmp(row, sampler->history.rows[0], size) == 0)
        return false;
    anima_history_advance(&sampler->history);
    memcpy(sampler->history.rows[0], row, size);
    return true;
}

bool anima_sampler_add(anima_sampler *sampler, anima_snapshot *snapshot, uint64_t form,
                       anima_sampler_context *context)
{
    bool redescribed = sampler->form != form;
    if (!snapshot || (redescribed && !make_rows(sampler, snapshot->shared, context)))
        return false;
    anima_snapshot *previous = sampler->snapshot;
    size_t size = snapshot->shared->width * sizeof *snapshot->row;
    bool changed = redescribed || previous->revision != snapshot->revision ||
                   memcmp(snapshot->row, previous->row, size) != 0;
    sampler->snapshot = anima_snapshot_retain(snapshot);
    anima_snapshot_release(previous);
    sampler->form = form;
    sampler->tick = snapshot->tick;
    context->work += snapshot->shared->width;

    if (changed && sampler->binary)
        changed = push_row(sampler, redescribed, context->row.items);
    sampler->version += changed;
    if (changed || !sampler->binary)
        sampler->current = 0;
    return true;
}

const anima_out *anima_sampler_encode(anima_sampler *sampler, unsigned depth, uint64_t epoch,
                                      anima_sampler_context *context)
{
    anima_out *out = &sampler->encodings[depth];
    if (sampler->current & 1U << depth)
        return out;
    anima_out_clear(out);
    if (sampler->binary)
        anima_encode_numbers(out, &sampler->history, depth);
    else
        anima_snapshot_write_frame(sampler->snapshot, epoch, out);
    sampler->current |= (unsigned)!out->failed << depth;
    context->work +=
        sampler->binary ? ANIMA_WORK_TO_ENCODE * sampler->history.width : (double)out->size;
    context->encodings++;
    return out;
}
