#include "daemon/service/base/play_ids.h"

anima_play_ids anima_play_ids_of_epoch(uint64_t epoch)
{
    /* Epochs are scattered over 2^52 ids, so that the ids of two runs almost never overlap. */
    return (anima_play_ids){epoch == 0 ? 0 : anima_random_bits(&(anima_random){epoch}) >> 12};
}

void anima_play_ids_make_global(anima_play_ids *ids, anima_world *world)
{
    anima_world_set_play_count(world, ids->offset);
    ids->offset = 0;
    ids->newest = UINT64_MAX; /* another daemon may have published any id */
}

uint64_t anima_play_id_for_client(const anima_play_ids *ids, uint64_t play)
{
    return ids->offset + play;
}

void anima_play_ids_publish(anima_play_ids *ids, uint64_t play)
{
    if (play > ids->newest)
        ids->newest = play;
}

void anima_write_play_id(anima_play_ids *ids, uint64_t play, anima_out *out)
{
    anima_play_ids_publish(ids, play);
    anima_out_integer(out, "play", (int64_t)anima_play_id_for_client(ids, play));
}

anima_status anima_play_id_from_client(const anima_play_ids *ids, uint64_t id, uint64_t *play,
                                       anima_error *err)
{
    *play = id - ids->offset;
    if (id <= ids->offset || *play > ids->newest)
        return anima_fail(err, ANIMA_UNKNOWN_PLAY,
                          "unknown play %.0f; it was never given, or belongs to another epoch",
                          (double)id);
    return ANIMA_OK;
}
