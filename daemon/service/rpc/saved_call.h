/* A call that is saved to run later: a scheduled command, a speech cue, or a query that waits for
 * the next step. Its params are kept as text, because the names in them may come to mean other
 * things before it runs. */
#ifndef ANIMA_DAEMON_SERVICE_RPC_SAVED_CALL_H
#define ANIMA_DAEMON_SERVICE_RPC_SAVED_CALL_H

#include "daemon/service/table/method.h"

typedef struct {
    const anima_method *method;
    uint64_t connection;
    uint64_t play;                         /* the play id that was reserved for it, or 0 */
    char *params;                          /* JSON; the holder of the saved call frees it */
    char token[ANIMA_TOKEN_ID_DIGITS + 1]; /* the id of its token, or empty */
    const char *avatar; /* the name in its params, or empty; part of `params`' allocation */
} anima_saved_call;

anima_status anima_save_call(const anima_call *call, anima_saved_call *saved);

/* Sets `params` and `avatar` to copies of the arguments. Returns false when memory runs out. */
bool anima_saved_call_fill(anima_saved_call *saved, const char *params, const char *avatar);

#endif
