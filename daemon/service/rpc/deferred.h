/* Lets a method's handler give its answer later, for example after reading the disk. */
#ifndef ANIMA_DAEMON_SERVICE_RPC_DEFERRED_H
#define ANIMA_DAEMON_SERVICE_RPC_DEFERRED_H

#include "daemon/service/table/method.h"

/* Takes over the call, which must then be ended with anima_service_finish. The handler must return
 * ANIMA_OK, and whatever it has written to its result is dropped. */
anima_status anima_call_defer(anima_call *call, anima_pending **pending);

/* Ends a deferred call and frees it. The answer is `err` if that is not NULL, and otherwise a
 * result with the members of the object `result_json`. */
void anima_service_finish(anima_pending *call, const char *result_json, const anima_error *err);

#endif
