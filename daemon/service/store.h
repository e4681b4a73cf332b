/* What a host does to make a service's state last. The service says what to commit, and the host
 * commits it wherever it keeps records, one group at a time. */
#ifndef ANIMA_DAEMON_SERVICE_STORE_H
#define ANIMA_DAEMON_SERVICE_STORE_H

#include "daemon/service/state/records.h"

/* None of these may call the service, but for `read` through its reader. */
typedef struct {
    void *context;
    anima_status (*read)(void *context, const char *kind, anima_record_reader *read,
                         void *reader_context, anima_error *err);
    void (*wake)(void *context);  /* there is something to commit */
    double (*now)(void *context); /* seconds, on a clock that runs on between starts */
    void (*warn)(void *context, const char *message);
} anima_store;

/* Call before any command. */
void anima_service_use_store(anima_service *service, const anima_store *store);

/* Brings back avatars, scheduled commands and keys. Call once the models are loaded. It fails only
 * if a record is damaged: an avatar that cannot be made lies dormant. */
anima_status anima_service_restore(anima_service *service, anima_error *err);

/* Tries the dormant avatars again. Call after models have been loaded. */
void anima_service_revive(anima_service *service);

/* Whether there is an avatar of this name, be it dormant. */
bool anima_service_has_avatar(const anima_service *service, const char *name);

bool anima_service_wants_commit(const anima_service *service);

/* Gives the next group, which any thread may read until the commit is ended. End it whatever the
 * outcome. The changes of a group that failed come again at the head of the next. */
anima_status anima_service_begin_commit(anima_service *service, const anima_record **changes,
                                        size_t *count, anima_error *err);

/* Answers the commands that waited. `failure` is NULL if the group is safe. */
void anima_service_end_commit(anima_service *service, const anima_error *failure);

#endif
