#include "protocol/cluster/member.h"

#include "protocol/rpc/state.h"

void anima_service_join(anima_service *service, const anima_membership *membership)
{
    service->cluster = *membership;
    service->epoch = membership->epoch;
    anima_streams_join(service->streams, membership->map, membership->epoch);
}

const anima_map *anima_service_map(const anima_service *service)
{
    return service->cluster.map;
}
