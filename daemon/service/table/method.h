/* The method table's rows, and what a handler is given. A row drives dispatch, validation,
 * `rpc.discover` and the reference page. */
#ifndef ANIMA_DAEMON_SERVICE_TABLE_METHOD_H
#define ANIMA_DAEMON_SERVICE_TABLE_METHOD_H

#include "daemon/service/auth/tokens.h"
#include "daemon/service/service.h"
#include "daemon/service/table/fields.h"

/* The names that a method can bring into being, which commands scheduled after it may rely on. */
typedef enum { ANIMA_CREATES_NOTHING, ANIMA_CREATES_NAMES, ANIMA_CREATES_AVATAR } anima_creation;

/* Writes the members of its result. One that fails must have changed nothing. */
typedef anima_status anima_handler(anima_call *call);

typedef struct anima_method {
    const char *name;
    const char *doc, *result;  /* sentences; `result` is NULL if it holds nothing of its own */
    const anima_field *fields; /* ends with a zeroed one; NULL for none */
    anima_role role;           /* the least that may call it */
    bool lasting;              /* it can change what should outlive a restart */
    bool triggers;      /* even when live it must not apply twice, so a cluster stores its key */
    bool unmetered;     /* it does not count against the rate of requests */
    bool immediate;     /* it is called for its answer, so it cannot take `at` */
    bool bare;          /* its result has a standard form, with no room for `tick` and `epoch` */
    bool secret;        /* its result must never reach the disk */
    bool takes_dormant; /* it serves a dormant avatar too, for which `avatar` is NULL */
    bool removes_avatar;
    anima_creation creates;
    anima_handler *run;
    /* Optional: called when the command is scheduled, to refuse what `run` surely would. If names
     * that it uses are yet to be created, `avatar` is NULL and no name is resolved. */
    anima_handler *precheck;
    /* Optional: writes the result after the next step, in place of `run`. */
    anima_handler *after_step;
    /* Optional, for a lasting row: whether this call, resolved but not yet run, leaves all lasting
     * state as it is, and so need not wait for the disk. */
    bool (*is_live)(const anima_call *call);
} anima_method;

static inline bool anima_changes_presence(const anima_method *method)
{
    return method->creates == ANIMA_CREATES_AVATAR || method->removes_avatar;
}

struct anima_call {
    anima_service *service;
    anima_world *world;
    const anima_service_limits *limits;
    const anima_method *method;
    void *context; /* as given with the host's rows */
    uint64_t connection;
    bool implied; /* by an earlier command, so that a replay of that one brings it about again */
    anima_token *token; /* NULL if none was needed or given */

    anima_args args;
    anima_avatar *avatar; /* if the row has ANIMA_AVATAR_FIELD */
    anima_arena *arena;   /* lasts for the call */

    anima_tick tick; /* for the result: the first frame with the change, unless a handler sets it */
    uint64_t play;   /* the id that `precheck` reserved, or 0 */
    uint64_t started;      /* the id of the play that it started, or 0 */
    bool lasts;            /* its reply waits for a commit */
    bool restores;         /* it comes from the store, so it is not stored again */
    bool adopts;           /* its avatar comes from another node, so it is not announced as new */
    const cJSON *play_ids; /* if it restores an avatar, the array of its plays' ids, or NULL */
    anima_out *out;        /* inside the open result */
    anima_error *err;
    struct anima_request *request; /* who waits for the answer; NULL if the call was scheduled */
};

static inline const anima_grant *anima_grant_of(const anima_call *call)
{
    return call->token ? &call->token->grant : NULL;
}

/* Takes the call over, to be ended by anima_service_finish. The handler must then return ANIMA_OK,
 * and what it wrote is dropped. */
anima_status anima_call_defer(anima_call *call, anima_pending **pending);

#endif
