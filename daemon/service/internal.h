/* The service's insides, shared by the files of protocol/ and by nobody else. */
#ifndef ANIMA_DAEMON_SERVICE_INTERNAL_H
#define ANIMA_DAEMON_SERVICE_INTERNAL_H

#include "daemon/service/cluster.h"
#include "daemon/service/inbox.h"
#include "daemon/service/rpc/keys.h"
#include "daemon/service/rpc/replies.h"
#include "daemon/service/rpc/schedule.h"
#include "daemon/service/speech/decodes.h"
#include "daemon/service/speech/utterances.h"
#include "daemon/service/state/commit_queue.h"
#include "daemon/service/state/metadata.h"
#include "daemon/service/table/table.h"

struct anima_service {
    anima_world *world;
    anima_host host;
    anima_service_limits limits;
    uint64_t epoch;
    uint64_t play_base;   /* clients see the world's play ids with this added */
    uint64_t newest_play; /* the highest of the world's ids that a client may have seen */
    uint64_t newest_connection;
    uint64_t requests, refusals;

    anima_cluster_interface cluster; /* zeroed outside one */
    anima_table table;
    anima_tokens tokens;
    anima_keys keys;
    anima_schedule schedule;
    anima_metadata holds;
    anima_utterances utterances;
    anima_decodes decodes;
    anima_inbox inbox;
    anima_replies replies;
    anima_commit_queue ledger;
    anima_out *journal; /* the host's, or NULL */
    anima_streams *streams;
    anima_out pulled; /* room to write the answer to each pull in */
    anima_out event;  /* room to write each event in */
};

#endif
