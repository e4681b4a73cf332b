/* The inbox is where messages enter the service. A message that brings audio waits here while that
 * is decoded, and so do the later messages of its connection, so that each connection's commands
 * apply in the order that they were sent. */
#ifndef ANIMA_DAEMON_SERVICE_INBOX_H
#define ANIMA_DAEMON_SERVICE_INBOX_H

#include "daemon/service/service.h"

typedef struct anima_inbox anima_inbox;

/* Returns NULL when memory runs out. Release the result with free(), once it is empty. */
anima_inbox *anima_inbox_new(void);

/* Runs the messages whose audio is ready, and those behind them. `context` is the service. */
void anima_inbox_resume(void *context);

/* Returns false if the connection has no messages here. Otherwise those still run, and the inbox
 * calls anima_service_disconnect again after the last. */
bool anima_inbox_postpone_disconnect(anima_inbox *inbox, uint64_t connection);

/* Refuses every message that waits. */
void anima_inbox_close(anima_service *service, const anima_error *why);

#endif
