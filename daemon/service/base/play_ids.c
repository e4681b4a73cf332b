#include "daemon/service/base/play_ids.h"

#include "daemon/service/base/alloc.h"

struct anima_play_ids {
    const anima_service_env *env;
    uint64_t offset;
    uint64_t newest; /* the highest of the world's ids that a client may have seen */
};

anima_play_ids *anima_play_ids_new(const anima_service_env *env)
{
    /* Epochs are scattered over 2^52 ids, so that the ids of two runs almost never overlap. */
    uint64_t offset = env->epoch == 0 ? 0 : anima_random_bits(&(anima_random){env->epoch}) >> 12;
    return ANIMA_HEAP_NEW(anima_play_ids, env, offset);
}

void anima_play_ids_make_global(anima_play_ids *ids)
{
    anima_world_set_play_count(ids->env->world, ids->offset);
    ids->offset = 0;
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
    /* In a cluster, any node may have published the id. */
    if (id <= ids->offset || (*play > ids->newest && !ids->env->in_cluster))
        return anima_fail(err, ANIMA_UNKNOWN_PLAY,
                          "unknown play %.0f; it was never given, or belongs to another epoch",
                          (double)id);
    return ANIMA_OK;
}
