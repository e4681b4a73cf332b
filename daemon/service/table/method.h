/* A row of the method table, and the call that its handler receives. One row drives dispatch,
 * validation, `rpc.discover` and the reference page. */
#ifndef ANIMA_DAEMON_SERVICE_TABLE_METHOD_H
#define ANIMA_DAEMON_SERVICE_TABLE_METHOD_H

#include "daemon/service/auth/tokens.h"
#include "daemon/service/base/env.h"
#include "daemon/service/base/play_ids.h"
#include "daemon/service/directory/directory.h"
#include "daemon/service/table/fields.h"

/* What a method can create. A command that is scheduled after it may use the new names. */
typedef enum { ANIMA_CREATES_NOTHING, ANIMA_CREATES_NAMES, ANIMA_CREATES_AVATAR } anima_creation;

/* A handler writes the members of its result. A handler that fails must have changed nothing. */
typedef anima_status anima_handler(anima_call *call);

typedef struct anima_method {
    const char *name;
    const char *doc, *result;  /* sentences; `result` is NULL if it holds nothing of its own */
    const anima_field *fields; /* ends with a zeroed one; NULL for none */
    anima_role role;           /* the lowest role that may call it */
    bool lasting;              /* it can change what should outlive a restart */
    bool triggers;      /* it must not apply twice, so a cluster stores even a live call's key */
    bool unmetered;     /* it does not count against the rate of requests */
    bool immediate;     /* it is called for its answer, so it cannot take `at` */
    bool bare;          /* its result has a standard form, with no room for `tick` and `epoch` */
    bool secret;        /* its result must never reach the disk */
    bool takes_dormant; /* it accepts a dormant avatar, for which call->avatar is NULL */
    bool removes_avatar;
    anima_creation creates;
    unsigned work; /* of a usual call (rpc/work.h), or 0 for ANIMA_USUAL_WORK */
    anima_handler *run;
    /* Optional: called when the command is scheduled, to refuse early what `run` would surely
     * refuse. If the command uses names that are yet to be created, call->avatar is NULL and no
     * name is resolved. */
    anima_handler *precheck;
    /* Optional: writes the result after the next step, in place of `run`. */
    anima_handler *after_step;
    /* Optional, for a lasting row: whether this call, resolved but not yet run, leaves all lasting
     * state as it is, and so need not wait for the disk. */
    bool (*is_live)(const anima_call *call);
} anima_method;

/* The two usual kinds of row: a command whose effect outlives a restart, and a question. */
#define ANIMA_LASTING_CONTROL .role = ANIMA_ROLE_CONTROL, .lasting = true
#define ANIMA_QUERY .role = ANIMA_ROLE_VIEW, .immediate = true

static inline bool anima_changes_presence(const anima_method *method)
{
    return method->creates == ANIMA_CREATES_AVATAR || method->removes_avatar;
}

/* The totals that `server.status` shows. */
typedef struct {
    uint64_t requests, refused;
} anima_request_counts;

/* The modules that a call may use. Only a module's own functions touch its members. */
typedef struct {
    const anima_service_env *env;
    const anima_directory *directory;
    anima_play_ids *play_ids;
    anima_dormant_set *dormant;
    anima_tokens *tokens;
    struct anima_table *table;
    const struct anima_feature_registry *registry;
    struct anima_schedule *schedule;
    struct anima_replies *replies;
    struct anima_commit_queue *commits;
    struct anima_part_index *parts;
    struct anima_metadata *metadata;
    struct anima_journal *journal;
    const struct anima_dispatch_hooks *hooks;
    struct anima_utterances *utterances;
    struct anima_decodes *decodes;
    anima_streams *streams;
    anima_request_counts *counts;
    anima_out *event_buffer; /* reused for each event */
} anima_modules;

/* One run of one method. */
struct anima_call {
    const anima_modules *modules;
    anima_world *world;
    const anima_service_limits *limits;
    const anima_method *method;
    void *context; /* what the host added its rows with; NULL for a built-in method */
    uint64_t connection;
    bool implied;       /* an earlier command caused it, and will cause it again in a replay */
    anima_token *token; /* NULL if none was needed or given */

    anima_args args;
    struct anima_prepared *prepared; /* what the arguments are part of (rpc/prepared.h), or NULL */
    anima_avatar *avatar;            /* if the row has ANIMA_AVATAR_FIELD */
    anima_arena *arena;              /* lasts for the call */

    /* The `tick` of the result. It is the tick of the first frame that shows the change, unless the
     * handler sets another. */
    anima_tick tick;
    uint64_t play;         /* the id that `precheck` reserved, or 0 */
    uint64_t started;      /* the id of the play that it started, or 0 */
    bool lasts;            /* its reply waits for a commit */
    bool restores;         /* it comes from the store, so it is not stored again */
    bool exempt;           /* it is an item of a stored avatar, which no shared limit may refuse */
    bool adopts;           /* its avatar comes from another node, so it is not announced as new */
    const cJSON *play_ids; /* if it restores an avatar, the array of its plays' ids, or NULL */
    struct anima_part_reader *parts; /* if it restores an avatar that is stored in parts */
    anima_out *out;                  /* positioned inside the open result */
    anima_error *err;
    size_t work; /* a handler adds any that its params and its result do not show (rpc/work.h) */
    /* The request that waits for the answer. NULL for a scheduled call, a cue, or the host's own
     * call. */
    struct anima_rpc_request *request;
};

static inline const anima_grant *anima_grant_of(const anima_call *call)
{
    return call->token ? &call->token->grant : NULL;
}

static inline anima_account *anima_account_of(const anima_call *call)
{
    return anima_token_account(call->token);
}

/* Returns a call for the coming tick, which still needs its method and arguments. */
anima_call anima_new_call(const anima_modules *modules, anima_arena *arena, anima_out *out,
                          anima_error *err);

/* These return the avatar that the params name, or "". */
const char *anima_avatar_in(const cJSON *params);
const char *anima_call_avatar_name(const anima_call *call);

#endif
