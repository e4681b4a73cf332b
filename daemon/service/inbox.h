/* Messages on their way in. One that brings audio waits here while that is decoded, and so do the
 * later ones of its connection, so that each connection's commands apply in the order sent. */
#ifndef ANIMA_DAEMON_SERVICE_INBOX_H
#define ANIMA_DAEMON_SERVICE_INBOX_H

#include "daemon/service/service.h"

#include <sys/queue.h>

typedef struct {
    TAILQ_HEAD(, anima_message_queue) queues; /* one for each connection that has to wait */
    uint32_t count;                           /* of messages in them all */
    size_t bytes;
} anima_inbox;

/* Runs the messages whose audio is ready, and those behind them. */
void anima_resume_messages(anima_service *service);

/* False if the connection has no messages here. Else they still run, and anima_service_disconnect
 * is called again after the last. */
bool anima_inbox_postpone_disconnect(anima_inbox *inbox, uint64_t connection);

/* Refuses every message that waits. */
void anima_inbox_close(anima_service *service, const anima_error *why);

#endif
