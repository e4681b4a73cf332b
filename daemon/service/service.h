/* The service is a world behind JSON-RPC. Listeners, scripts and adapters hand it messages; it
 * knows no sockets and no clock. Call everything from one thread.
 *
 * A message passes through the inbox (inbox.c), the JSON-RPC envelope (envelope.c) and the
 * dispatcher (dispatch/) to a handler in the method table (table/). store.h makes the state last,
 * access.h checks tokens for listeners, and cluster.h is the one interface to a cluster. */
#ifndef ANIMA_DAEMON_SERVICE_SERVICE_H
#define ANIMA_DAEMON_SERVICE_SERVICE_H

#include "core/anima.h"
#include "daemon/service/rpc/deferred.h"
#include "daemon/service/snapshot/capturer.h"
#include "daemon/service/speech/decodes.h"
#include "daemon/service/state/journal.h"

typedef struct anima_service anima_service;

typedef struct {
    anima_world_config world; /* the service replaces its event callback */
    uint64_t epoch;           /* below 2^53 */
    anima_host host;
} anima_service_config;

/* The service and its streams start with the default limits. */
anima_status anima_service_new(const anima_service_config *config, anima_service **service,
                               anima_error *err);

/* First answers every request that still waits, with an error. Deferred calls that the host holds
 * are invalid afterwards. No job may be running. */
void anima_service_free(anima_service *service);

anima_world *anima_service_world(const anima_service *service);
anima_streams *anima_service_streams(const anima_service *service);
anima_capturer *anima_service_capturer(const anima_service *service);
const anima_directory *anima_service_directory(const anima_service *service);

bool anima_service_in_cluster(const anima_service *service);

/* Lowering a limit does not itself remove anything that already exceeds the new limit. */
void anima_service_set_limits(anima_service *service, const anima_service_limits *limits);

/* Adds the host's own methods. The array ends with a zeroed row, and must outlive the service. The
 * handlers get `context`, which must not be NULL. If one of the names is taken, none is added. */
anima_status anima_service_add_methods(anima_service *service, const anima_method *methods,
                                       void *context, anima_error *err);

/* Models and avatars -------------------------------------------------------------------------- */

/* As anima_world_put_model. If an avatar uses something that the new model lacks, such as a motion,
 * that use becomes an unresolved item (state/unresolved.h). It takes effect again when a later
 * version of the model has the thing. */
anima_status anima_service_put_model(anima_service *service, anima_model *model, anima_error *err);

/* As anima_world_drop_model. Uses of clips that avatars had borrowed from the model become
 * unresolved items too. */
anima_status anima_service_drop_model(anima_service *service, anima_model *model, anima_error *err);

/* If those two concern many avatars, the coming steps move some each. This returns false if none
 * are left to move or wake. Otherwise the step that moves the last calls `done`, unless that is
 * NULL. A later call replaces an earlier. */
bool anima_service_await_models(anima_service *service, void (*done)(void *context), void *context);

/* Writes the avatar's newest frame, as one JSON object. */
void anima_service_write_frame(const anima_service *service, const anima_avatar *avatar,
                               anima_out *out);

/* Writes the member `play`, with the id by which clients know one of the world's plays. */
void anima_service_write_play_id(anima_service *service, uint64_t play, anima_out *out);

/* Sends an event from outside the world, and gives it the coming tick and that tick's time. */
void anima_service_announce(anima_service *service, anima_event event);

/* Messages and steps -------------------------------------------------------------------------- */

/* Returns a number for a new connection. Disconnecting ends its streams and whatever it made with
 * `until_disconnect`, and gives its waiting messages an empty answer. */
uint64_t anima_service_connect(anima_service *service);
void anima_service_disconnect(anima_service *service, uint64_t connection);

/* Takes one request or one batch. A message that needs a job or several turns (message.h) runs
 * later, and the connection's later messages wait behind it. */
void anima_service_receive(anima_service *service, const anima_caller *caller, const char *bytes,
                           size_t size);

/* Returns true if so many of the connection's messages wait that it should send no more for now.
 * `on_room` is then called once when it may, unless it has disconnected. That must not call the
 * service. */
bool anima_service_await_room(anima_service *service, uint64_t connection,
                              void (*on_room)(void *context), void *context);

/* Goes on with the messages that wait, for about two milliseconds. See the host's request_turn. */
void anima_service_take_turn(anima_service *service);

/* Runs the commands scheduled for this tick, steps the world, and answers what waited for that. */
void anima_service_step(anima_service *service);

/* Returns false while no step could have any effect, so that the host can sleep. After such a
 * sleep, the host must skip the world to the present tick before it hands over a message. */
bool anima_service_needs_steps(const anima_service *service);

/* Recording ------------------------------------------------------------------------------------ */

anima_journal *anima_service_journal(const anima_service *service);

/* For replaying a recording: applies a line that sets the count of plays. */
void anima_service_count_plays(anima_service *service, uint64_t count);

#endif
