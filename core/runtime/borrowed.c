/* The playlists that a pool's avatars have borrowed from other models. */
#include "core/runtime/avatar_pool.h"

#include <stdlib.h>

static void free_borrowed(anima_borrowed_playlist *borrowed)
{
    anima_model_release(borrowed->source);
    anima_arena_free(&borrowed->arena);
    free(borrowed);
}

void anima_pool_free_borrowed(anima_avatar_pool *pool)
{
    for (uint32_t i = 0; i < pool->borrowed.count; i++)
        free_borrowed(pool->borrowed.items[i]);
    free(pool->borrowed.items);
}

static anima_status bind_borrowed(const anima_model *model, anima_borrowed_playlist *borrowed,
                                  anima_error *err)
{
    const anima_playlist *original = borrowed->original;
    anima_entry *entries = ANIMA_NEW(&borrowed->arena, anima_entry, original->count);
    anima_motion *motions = ANIMA_NEW(&borrowed->arena, anima_motion, original->count);
    if (!entries || !motions)
        return anima_no_memory(err);
    uint32_t span_budget = ANIMA_COMMAND_SPAN_BUDGET;
    for (uint32_t i = 0; i < original->count; i++) {
        entries[i] = original->entries[i];
        ANIMA_TRY(anima_motion_bind(model, entries[i].motion->clip, &borrowed->arena, &span_budget,
                                    &motions[i], err));
        entries[i].motion = &motions[i];
    }
    borrowed->playlist =
        (anima_playlist){original->name, borrowed->source->name, entries, original->count};
    return ANIMA_OK;
}

anima_status anima_pool_borrow(anima_avatar_pool *pool, anima_model *source,
                               const anima_playlist *original, const anima_playlist **playlist,
                               anima_error *err)
{
    for (uint32_t i = 0; i < pool->borrowed.count; i++) {
        if (pool->borrowed.items[i]->original == original) {
            *playlist = &pool->borrowed.items[i]->playlist;
            return ANIMA_OK;
        }
    }
    anima_borrowed_playlist *borrowed =
        ANIMA_RESERVE(&pool->borrowed, 1) ? calloc(1, sizeof *borrowed) : NULL;
    if (!borrowed)
        return anima_no_memory(err);
    borrowed->source = anima_model_retain(source);
    borrowed->original = original;
    anima_status status = bind_borrowed(pool->model, borrowed, err);
    if (status != ANIMA_OK) {
        free_borrowed(borrowed);
        return status;
    }
    pool->borrowed.items[pool->borrowed.count++] = borrowed;
    *playlist = &borrowed->playlist;
    return ANIMA_OK;
}
