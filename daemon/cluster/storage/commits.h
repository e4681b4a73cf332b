/* The service's store in a cluster. A group is one write for each avatar that it touches, all under
 * way at once, and it is committed when every one of them is. */
#ifndef ANIMA_DAEMON_CLUSTER_STORAGE_COMMITS_H
#define ANIMA_DAEMON_CLUSTER_STORAGE_COMMITS_H

#include "daemon/cluster/cluster.h"

/* The newest revision in each bucket that other nodes must have seen. */
typedef struct {
    uint64_t shared, avatars;
} anima_bucket_revisions;

typedef struct {
    anima_node_id node;
    uint64_t number;
    anima_bucket_revisions marks;
} anima_catch_up;

typedef struct {
    bool busy, failing;
    uint32_t open;       /* writes of this group that are under way */
    anima_error failure; /* of this group; its code is ANIMA_OK while there is none */
    size_t absorbed;     /* of the service's changes, those that are in dossiers already */
    uint64_t retry, done, failed;

    anima_bucket_revisions marks;
    bool calls_roll;
    uint64_t call, call_ends; /* to catch up; `call_ends` is 0 unless the group waits for that */
    ANIMA_LIST(anima_catch_up) owed;
} anima_commits;

void anima_commits_init(anima_cluster *cluster);
void anima_commits_free(anima_commits *commits);

/* Call at each turn. */
void anima_commits_go_on(anima_cluster *cluster, uint64_t now);

/* Has the next group ask every node to catch up, to learn who answers. */
void anima_commits_probe_nodes(anima_cluster *cluster);

/* Nothing waits to be written, or nothing can be. */
bool anima_commits_are_idle(const anima_cluster *cluster);

/* One of the group's writes has ended. `failure` is NULL if it went well. */
void anima_commits_end_write(anima_cluster *cluster, const char *failure);

/* Answers all who wait with `not_durable`, and refuses lasting commands until a group commits. */
void anima_commits_fail(anima_cluster *cluster, const char *failure);

#endif
