/* Moves everything that a service holds under one avatar's name to another service: the avatar, its
 * scheduled commands, its keys and its speech. Call these between steps, and never from one of the
 * service's callbacks. */
#ifndef ANIMA_DAEMON_SERVICE_MIGRATION_H
#define ANIMA_DAEMON_SERVICE_MIGRATION_H

#include "daemon/service/rpc/keys.h"
#include "daemon/service/rpc/schedule.h"
#include "daemon/service/store.h"

/* Questions about a name ---------------------------------------------------------------------- */

/* Whether a call on this avatar waits for the next step. */
bool anima_service_is_busy_with(const anima_service *service, const char *name);

/* Returns the params, as JSON, of a scheduled command that will create the avatar; or NULL. */
const char *anima_service_expects(const anima_service *service, const char *name);

/* Returns the name of the avatar's model, even if the avatar is dormant; NULL if it is absent. */
const char *anima_service_model_of(const anima_service *service, const char *name);

/* Whether the service remembers any keys of commands for this avatar. */
bool anima_service_remembers(const anima_service *service, const char *name);

/* Returns the connections that have used `until_disconnect`. The array is valid until the service
 * next runs. */
const uint64_t *anima_service_owning_connections(const anima_service *service, size_t *count);

/* Baking ahead -------------------------------------------------------------------------------- */

typedef struct anima_part_baker anima_part_baker;

/* Starts a job that sets the `tree` of the motions among an avatar's records, so that adopting or
 * unbundling it takes little time. `model` names the avatar's model. The records must be left alone
 * until `done` is called, which may be as the service is freed. Returns NULL, and never calls
 * `done`, if no job is worth it or none can be started. */
anima_part_baker *anima_service_bake_parts(anima_service *service, const char *model,
                                           anima_record *records, size_t count,
                                           void (*done)(void *context), void *context);

/* Frees the trees. Never call it before `done`. NULL is allowed. */
void anima_part_baker_free(anima_part_baker *baker);

/* Failover, from stored records --------------------------------------------------------------- */

/* Takes in an avatar from its records, which may come in any order, and sends no `avatar.spawned`.
 * The avatar's own record may be absent. An avatar that cannot be rebuilt becomes dormant.
 * Scheduled commands are stored again under new names, so the caller drops their old records. A
 * damaged command or key is skipped with a warning.
 *
 * It refuses if an avatar of this name is here. Any other failure leaves nothing under the name. */
anima_status anima_service_adopt(anima_service *service, const char *name,
                                 const anima_record *records, size_t count, anima_error *err);

/* Sends `avatar.adopted`, unless the avatar is dormant or absent. */
void anima_service_announce_adoption(anima_service *service, const char *name, const char *node,
                                     const char *reason);

/* Forgets everything under the name, without sending events or queuing changes. Changes that are
 * queued already stay, and their replies go on waiting. Calls that wait for a step fail. */
void anima_service_evict(anima_service *service, const char *name);

/* Live migration, by a bundle ----------------------------------------------------------------- */

/* An anima_saved_call, with its method given by name. */
typedef struct {
    const char *method, *params, *token;
    uint64_t connection, play;
} anima_bundled_call;

typedef struct {
    anima_bundled_call call;
    anima_tick tick;
    bool stored, orphaned;
} anima_bundled_command;

typedef struct {
    anima_bundled_call call;
    double time;
} anima_bundled_cue;

/* Everything under one name, as plain data. A bundle owns its lists and its two buffers. It borrows
 * the rest, from the service that filled it or from the bytes that it was read from. */
typedef struct {
    anima_tick tick;    /* the tick that was coming when the bundle was filled */
    const char *record; /* the JSON of the avatar's record; NULL if there is no avatar */
    uint64_t owner;     /* these three are as in anima_avatar_meta */
    bool ephemeral, driven;
    ANIMA_LIST(anima_bundled_command) commands; /* in order of arrival */
    anima_creation_ticks creations;
    ANIMA_LIST(anima_known_key) keys;

    /* The live state. The receiver uses it in place of `record` if the avatar can continue bit for
     * bit there. */
    const char *state; /* from anima_avatar_serialize; NULL unless the avatar is in the world */
    uint32_t state_size;
    ANIMA_LIST(anima_bundled_cue) cues;
    const char *audio; /* the state of its speech's decoder */
    uint32_t audio_size;

    anima_out record_buffer;
    anima_archive state_buffer;
} anima_avatar_bundle;

/* Fills a zeroed bundle, which is valid until the service next runs, and changes nothing. Returns
 * false when memory runs out. Free the bundle either way.
 *
 * `stored` is the JSON of the avatar's committed record, or NULL. If the avatar has not changed
 * since, the bundle refers to the stored parts in place of holding its motions. */
bool anima_service_bundle(anima_service *service, const char *name, const char *stored,
                          anima_avatar_bundle *bundle);
void anima_avatar_bundle_free(anima_avatar_bundle *bundle);

/* As anima_service_adopt, but from a bundle, whose tick must not be after this world's coming tick.
 * `stored` is what the store has under the name. A lasting avatar is stored again, but for the
 * parts among those.
 *
 * If this service has identical copies of the avatar's models, the avatar continues bit for bit and
 * *whole is true. It is then stepped through the ticks that it missed, whose events are sent now;
 * it skips them if they span more than a second. Otherwise it keeps only its lasting state. */
anima_status anima_service_unbundle(anima_service *service, const char *name,
                                    const anima_avatar_bundle *bundle, anima_records stored,
                                    bool *whole, anima_error *err);

#endif
