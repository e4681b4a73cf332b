/* The service's side of the store: what has yet to be committed, and who waits for that. */
#ifndef ANIMA_DAEMON_SERVICE_STATE_COMMIT_QUEUE_H
#define ANIMA_DAEMON_SERVICE_STATE_COMMIT_QUEUE_H

#include "daemon/service/rpc/replies.h"
#include "daemon/service/store.h"

#define ANIMA_AVATAR_RECORD "avatar"
#define ANIMA_KEY_RECORD "key"
#define ANIMA_SCHEDULED_RECORD "scheduled"

/* Past this many changes and replies that wait for the store, lasting commands are refused. */
enum { ANIMA_MAX_UNCOMMITTED = 1000000 };

/* Each is one allocation, which starts at its `kind`. */
typedef ANIMA_LIST(anima_record) anima_changes;

/* A stored avatar that could not be made, most often since its model is missing. */
typedef struct anima_dormant {
    char *record, *model, *reason;
    TAILQ_ENTRY(anima_dormant) link;
    char name[];
} anima_dormant;

typedef struct {
    anima_store store; /* zeroed while the state is off */
    double origin;     /* of tick 0, on the store's clock */

    anima_changes staged, committing;
    ANIMA_LIST(char *) changed; /* avatars, which are written when their group begins */
    anima_names changed_names;
    ANIMA_LIST(anima_waiter) waiters;
    uint32_t committing_waiters; /* the first so many */
    uint64_t begun, committed;   /* groups */
    anima_error failure;         /* of the last commit; its code is ANIMA_OK if that worked */

    TAILQ_HEAD(, anima_dormant) dormant;
    anima_names dormant_names;
} anima_commit_queue;

/* ledger.c: each command passes here ----------------------------------------------------------- */

/* Before a command runs or is scheduled: sets its `lasts`, and refuses it if the store could not
 * take it. */
anima_status anima_commit_queue_admit(anima_call *call, bool scheduling);

/* Makes the call one that lasts, and sets aside what its reply needs to wait. */
anima_status anima_commit_queue_require(anima_call *call);

/* Has an avatar written in the next group, or no longer. */
anima_status anima_commit_queue_mark_dirty(anima_commit_queue *ledger, const char *name,
                                           anima_error *err);
void anima_commit_queue_unmark_dirty(anima_commit_queue *ledger, const char *name);

/* Takes back the changes staged since there were `count`. */
void anima_commit_queue_roll_back(anima_commit_queue *ledger, uint32_t count);

/* Holds back the outcome that a lasting call has written, until the next group is committed. */
void anima_commit_queue_delay_reply(anima_call *call);

/* Answers whoever still waits, and frees all. */
void anima_ledger_close(anima_service *service);

void anima_commit_queue_warn(const anima_service *service, const char *format, ...) ANIMA_PRINTF(2);

/* A tick's time on the store's clock, or with no store on the world's. */
double anima_commit_queue_time(anima_service *service, anima_tick tick);

/* Stages the text of `json` as a record, and frees it. */
anima_status anima_stage_record(anima_service *service, const char *kind, const char *name,
                                const char *avatar, anima_out *json, anima_error *err);

/* Reads a record's JSON, which must be an object. */
anima_status anima_parse_record(const anima_record *record, anima_arena *arena, const cJSON **json,
                                anima_error *err);
anima_status anima_fail_damaged(const anima_record *record, anima_error *err);

/* avatars.c ------------------------------------------------------------------------------------ */

void anima_write_avatar_record(anima_service *service, const anima_avatar *avatar, anima_out *out);
anima_status anima_stage_avatar(anima_service *service, const char *name, anima_error *err);
anima_status anima_restore_avatar(void *service, const anima_record *record, anima_error *err);

/* The same for one from another node, which sends no avatar.spawned. */
anima_status anima_adopt_avatar(anima_service *service, const char *name, const char *record,
                                anima_error *err);

/* Fails with the reason if an avatar of this name lies dormant. */
anima_status anima_refuse_dormant(const anima_service *service, const char *name, anima_status code,
                                  anima_error *err);
anima_status anima_write_dormant_document(anima_call *call, const char *name);
void anima_forget_dormant(anima_service *service, const char *name);

/* commands.c ----------------------------------------------------------------------------------- */

/* Call just before a lasting call is scheduled, and when a stored one has been run. */
anima_status anima_stage_scheduled(anima_call *call);
void anima_unstage_scheduled(const anima_call *call, const anima_scheduled *command, bool failed);
anima_status anima_restore_scheduled(void *service, const anima_record *record, anima_error *err);

/* For another node's commands, which are stored again under this service's numbers. The second
 * takes the params, even if it fails. */
anima_status anima_adopt_scheduled(void *service, const anima_record *record, anima_error *err);
anima_status anima_schedule_anew(anima_service *service, anima_scheduled command, anima_error *err);

/* Call once a call with a key has written its result, and when a stored key is forgotten. The first
 * stores the key of a lasting call, and in a cluster that of one whose method `triggers`. */
void anima_stage_key(anima_call *call, anima_known_key *key);
void anima_unstage_key(void *service, const anima_known_key *key);
anima_status anima_restore_key(void *service, const anima_record *record, anima_error *err);

#endif
