#include "protocol/cluster/member.h"

#include "protocol/rpc/state.h"

void anima_service_join(anima_service *service, const anima_membership *membership)
{
    service->cluster = *membership;
    service->epoch = membership->epoch;
    /* So that a play has one id in every world that it passes through. */
    anima_world_set_play_count(service->world, service->play_base);
    service->play_base = 0;
    anima_streams_join(service->streams, membership->map, membership->epoch);
}

const anima_map *anima_service_map(const anima_service *service)
{
    return service->cluster.map;
}
