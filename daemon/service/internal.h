/* What the files of this folder share. The service only assembles its modules and passes messages
 * and steps to them; each module's own state is private to that module. */
#ifndef ANIMA_DAEMON_SERVICE_INTERNAL_H
#define ANIMA_DAEMON_SERVICE_INTERNAL_H

#include "daemon/service/base/buckets.h"
#include "daemon/service/cluster.h"
#include "daemon/service/document/model_changes.h"
#include "daemon/service/document/registry.h"
#include "daemon/service/rpc/replies.h"
#include "daemon/service/rpc/schedule.h"
#include "daemon/service/state/metadata.h"
#include "daemon/service/state/parts.h"
#include "daemon/service/table/table.h"

#include <sys/queue.h>

/* Only inbox.c uses the members. */
typedef struct {
    ANIMA_BUCKETS(queues, message_queue); /* one for each connection that has a message here */
    /* The queues that can go on, those whose first message waits for room to be parsed in,
     * for the end of a tick, and for the last messages of a closed connection. */
    TAILQ_HEAD(anima_queue_list, message_queue) ready, short_of_memory, after_tick, after_closed;
    uint32_t closed_count; /* of the queues whose connections have closed */
    uint32_t count;        /* of the messages in all the queues */
    size_t bytes, parsed_bytes;
    bool stopping;
} anima_inbox;

struct anima_service {
    anima_service_env env;
    anima_modules modules; /* owns the opaque modules, and points to the members below */
    anima_directory directory;
    anima_play_ids play_ids;
    anima_tokens tokens;
    anima_table table;
    anima_feature_registry registry;
    anima_journal journal;
    anima_part_index parts;
    anima_metadata metadata;
    anima_utterances utterances;
    anima_request_counts counts;
    anima_out event_buffer;

    /* Handlers cannot reach these. */
    anima_capturer *capturer;
    anima_model_changes model_changes;
    struct {
        void (*call)(void *context); /* or NULL */
        void *context;
    } after_model_changes;
    anima_keys *keys;
    anima_jobs jobs;
    anima_inbox inbox;
    size_t suggestion_budget;     /* see anima_refill_suggestions */
    atomic_size_t prepared_bytes; /* of the motions that are baked and not yet defined */
    ANIMA_BUCKETS(preparing, anima_routed_message);
    LIST_HEAD(, anima_routed_message) prepared;
    anima_cluster_interface cluster; /* zeroed outside a cluster */
    uint64_t newest_connection;
};

/* The errors of one message, or of one tick's scheduled commands, share about a millisecond for
 * finding the names that they suggest. The later errors of a batch of misses suggest none. */
static inline void anima_refill_suggestions(anima_service *service)
{
    service->suggestion_budget = 1 << 20;
}

/* inbox.c -------------------------------------------------------------------------------------- */

void anima_inbox_init(anima_inbox *inbox);

/* Call at the end of each step. */
void anima_inbox_step(anima_service *service);

/* Gives every waiting message this error. No job may be running. */
void anima_inbox_refuse_all(anima_service *service, const anima_error *refusal);

/* Returns false if the connection has no messages here. Otherwise those still run, and the inbox
 * calls anima_service_disconnect again after the last. */
bool anima_inbox_postpone_disconnect(anima_inbox *inbox, uint64_t connection);

/* envelope.c ----------------------------------------------------------------------------------- */

void anima_count_request(anima_service *service, bool refused);

/* access.c ------------------------------------------------------------------------------------ */

/* Sets call->token. `text` is the token in the request itself, which outranks the caller's; or
 * NULL. */
anima_status anima_identify(anima_service *service, anima_call *call, const anima_caller *caller,
                            const char *text);

/* Counts a call against the rate limit of its token, or of its connection if it has no token. */
anima_status anima_meter(anima_call *call, const anima_caller *caller);

/* prefetch.c ---------------------------------------------------------------------------------- */

/* Starts decoding the audio of a scheduled command that has come from another node. */
void anima_decode_scheduled(anima_service *service, const char *method, const char *params,
                            anima_tick tick);

/* inherited_motions.c ------------------------------------------------------------------------- */

/* The schedule's anima_schedule_hook, whose context is the service. */
void anima_prepare_inherited(void *context, const anima_scheduled *command);

/* routed.c ------------------------------------------------------------------------------------ */

void anima_free_routed_messages(anima_service *service);

/* saving.c ------------------------------------------------------------------------------------ */

/* Writes an avatar's record whole, with no parts. */
void anima_write_avatar_record(const anima_modules *modules, const anima_avatar *avatar,
                               anima_out *out);

/* The commit queue's anima_avatar_saver, whose context is the service. */
anima_status anima_save_avatar(void *service, const char *name, anima_save_budget *budget,
                               anima_error *err);

/* adoption.c ---------------------------------------------------------------------------------- */

/* An anima_record_getter whose context is an anima_records. */
anima_status anima_records_get(void *context, const char *kind, const char *name,
                               anima_record_reader *read, void *reader_context, anima_error *err);

/* Notes the parts among an avatar's stored records. They are then not put again, and are deleted
 * once the avatar no longer uses them. */
anima_status anima_inherit_parts(anima_service *service, const char *name, anima_records stored,
                                 anima_error *err);

/* store.c ------------------------------------------------------------------------------------- */

/* An avatar's record, and where to get the parts that it may refer to. */
typedef struct {
    const char *name, *json;
    anima_record_getter *get; /* NULL if the record is known to be whole */
    void *context;
    bool adopted; /* it comes from another node, so `avatar.spawned` is not sent */
} anima_stored_avatar;

/* Rebuilds an avatar, or leaves it dormant if that fails. */
anima_status anima_restore_avatar(const anima_modules *modules, const anima_stored_avatar *stored,
                                  anima_error *err);

/* Tries the next of the dormant avatars that anima_service_revive has left. */
void anima_revive_some(const anima_modules *modules);

#endif
