/* Puts and drops models, and brings the avatars that this concerns up to date.
 *
 * A change that concerns few avatars moves them at once, or fails and changes nothing. Otherwise a
 * sweep moves some before each tick, oldest first, and each goes on with what it had until its
 * turn. The sweep is paced by counts and not by time, so a recording replays it exactly. */
#ifndef ANIMA_DAEMON_SERVICE_DOCUMENT_MODEL_CHANGES_H
#define ANIMA_DAEMON_SERVICE_DOCUMENT_MODEL_CHANGES_H

#include "daemon/service/table/method.h"

/* Start it as {modules}. Only model_changes.c changes the other members. */
typedef struct {
    const anima_modules *modules;
    size_t work; /* of the changes that were made at once since the last tick */
    bool sweeping;
    bool sweeps_again; /* a model has come since the sweep began */
} anima_model_changes;

/* These do the work of anima_service_put_model and anima_service_drop_model. */
anima_status anima_put_model(anima_model_changes *changes, anima_model *model, anima_error *err);
anima_status anima_drop_model(anima_model_changes *changes, anima_model *model, anima_error *err);

/* Call after a tick's commands, and before the world steps. */
void anima_model_changes_step(anima_model_changes *changes);

#endif
