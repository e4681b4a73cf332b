/* Moving all that a service holds under one avatar's name to another service. Call these between
 * steps, and never from a callback of the service. */
#ifndef ANIMA_DAEMON_SERVICE_MIGRATION_H
#define ANIMA_DAEMON_SERVICE_MIGRATION_H

#include "daemon/service/state/records.h"

/* custody.c ------------------------------------------------------------------------------------ */

/* Brings in an avatar from its stored records, in any order, with no avatar.spawned. Its own record
 * may be absent. One that cannot be made lies dormant. Scheduled commands are staged under new
 * names, so drop their old records; a damaged command or key is skipped with a warning.
 * Refused if there is an avatar of this name. A failure leaves nothing under the name. */
anima_status anima_service_adopt(anima_service *service, const char *name,
                                 const anima_record *records, size_t count, anima_error *err);

/* Forgets all that belongs to the name, with no events, and stages nothing. What is staged already
 * stays, and replies that wait for a commit go on waiting. Calls that wait for a step fail. */
void anima_service_evict(anima_service *service, const char *name);

/* Whether a call on this avatar waits for the next step. */
bool anima_service_is_busy_with(const anima_service *service, const char *name);

/* The params, as JSON, of a scheduled command that will create it; or NULL. */
const char *anima_service_expects(const anima_service *service, const char *name);

/* Its model's name, be it dormant; NULL if there is no such avatar. */
const char *anima_service_model_of(const anima_service *service, const char *name);
bool anima_service_is_dormant(const anima_service *service, const char *name);

/* Whether it has keys of commands for this avatar. */
bool anima_service_remembers(const anima_service *service, const char *name);

/* The connections that may leave something behind. The array lasts until the service next runs. */
const uint64_t *anima_service_owning_connections(const anima_service *service, size_t *count);

/* Sends avatar.adopted, unless the avatar is dormant or absent. */
void anima_service_announce_adoption(anima_service *service, const char *name, const char *node,
                                     const char *reason);

/* pack.c and unpack.c -------------------------------------------------------------------------- */

/* Appends the parcel, and changes nothing. */
anima_status anima_migration_write(anima_service *service, const char *name, anima_out *parcel,
                                   anima_error *err);

/* The tick that was coming when it was packed, or -1 if this is no parcel. */
anima_tick anima_migration_tick(const char *bytes, size_t size);

/* As anima_service_adopt, from a parcel whose tick is not after this world's coming one. A lasting
 * avatar is written again.
 *
 * Where this service has the same copies of its models, the avatar goes on bit for bit: it is taken
 * through the ticks that it missed, whose events are sent now, or if those span more than a second
 * it skips them. Elsewhere it has only its lasting state, and `whole` tells which.
 */
anima_status anima_migration_read(anima_service *service, const char *name, const char *bytes,
                                  size_t size, bool *whole, anima_error *err);

#endif
