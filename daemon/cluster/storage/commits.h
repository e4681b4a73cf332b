/* The service's store in a cluster: group commit into the two buckets.
 *
 * One group is written at a time. A change that belongs to no avatar, such as a token, is one write
 * to the shared bucket. The changes of an avatar go into its record, which is then written once.
 * Many of a group's writes are under way at once. The group commits when all have succeeded. If any
 * fails, its commands get `not_durable`, and its changes come again in the next group.
 *
 * A client that is told of a new avatar or token may use it at any node. So before such a group
 * commits, this node asks every other node to catch up: to answer once its watches have reached the
 * group's revisions. A node that does not answer in time is marked as lagging, and later groups do
 * not wait for it until it answers again. */
#ifndef ANIMA_DAEMON_CLUSTER_STORAGE_COMMITS_H
#define ANIMA_DAEMON_CLUSTER_STORAGE_COMMITS_H

#include "daemon/cluster/membership/membership.h"

typedef struct anima_commits anima_commits;

/* Becomes the service's store. `flush_relay` is called before this node tells another that it has
 * caught up. NULL when memory runs out. */
anima_commits *anima_commits_new(anima_member *member, void (*flush_relay)(void *context),
                                 void *context);
void anima_commits_free(anima_commits *commits); /* NULL is allowed */

/* The module that keeps the avatars' records, and writes them. */
typedef struct {
    void *context;
    /* Puts a change in its avatar's record. False when memory runs out. */
    bool (*apply)(void *context, const anima_record *change);
    bool (*has_dirty)(const void *context);
    /* Makes the changed records the current group's. */
    void (*begin_group)(void *context);
    /* Starts to write some of those, each with anima_commits_begin_write. False if none is left. */
    bool (*write_some)(void *context);
} anima_record_writer;

/* Call before the first turn. */
void anima_commits_set_writer(anima_commits *commits, const anima_record_writer *writer);

/* Call at each turn: answers other nodes, ends a finished group and starts the next. */
void anima_commits_turn(anima_commits *commits, uint64_t now);

/* Add a write to the current group, and end it. `failure` is NULL if the write succeeded. */
void anima_commits_begin_write(anima_commits *commits);
void anima_commits_end_write(anima_commits *commits, const char *failure);

/* Holds the current group until the other nodes have seen this revision of the avatar bucket. */
void anima_commits_announce(anima_commits *commits, uint64_t revision);

/* Makes the next group ask every node to catch up, which shows which nodes still answer. */
void anima_commits_probe_nodes(anima_commits *commits);

/* Answers every waiting command with `not_durable`. Lasting commands are then refused until a group
 * commits. */
void anima_commits_fail(anima_commits *commits, const char *failure);

/* Call when an avatar leaves this node. What has been saved of it for the next group must not reach
 * its record if it comes back first. */
void anima_commits_forget(anima_commits *commits, const char *avatar);

/* Skips the pause that follows a failed group. */
void anima_commits_retry_now(anima_commits *commits);

/* True if nothing waits to be written, or nothing can be written. */
bool anima_commits_are_idle(const anima_commits *commits);

typedef struct {
    bool busy;             /* a group is under way */
    bool awaits_nodes;     /* that group is written, and waits for the other nodes to catch up */
    bool failing;          /* no group has committed since the last failure */
    uint64_t done, failed; /* counts of groups */
} anima_commit_status;

anima_commit_status anima_commits_status(const anima_commits *commits);

#endif
