/* The budget bounds the memory that all connections hold together, for messages that have not all
 * arrived and for replies that have not all left. Each has a total, and a share for one *owner*:
 * a token's account (see anima_session_account), or NULL for all callers who have shown none.
 *
 * A connection embeds a claim for each. Call a claim only on its thread. Its callbacks come on that
 * thread too, never during a call to the budget, and never after anima_claim_release. */
#ifndef ANIMA_DAEMON_TRANSPORT_IO_BUDGET_H
#define ANIMA_DAEMON_TRANSPORT_IO_BUDGET_H

#include "daemon/shares/account.h"
#include "daemon/transport/io/threads.h"

/* Reservations up to this size have room set aside, so that they do not wait behind large ones. */
enum { ANIMA_SMALL_CLAIM_BYTES = 64 << 10 };

typedef struct anima_claim anima_claim;

typedef struct {
    /* The room that anima_claim_reserve waited for is reserved. A claim for replies needs none. */
    void (*granted)(anima_claim *claim);
    /* The connection must close, free the memory and release the claim. `why` is for its client. */
    void (*evicted)(anima_claim *claim, const anima_error *why);
} anima_claim_ops;

/* Start it as {thread, ops}. The other members are private, and under the budget's lock. */
struct anima_claim {
    anima_io_thread *thread;
    const anima_claim_ops *ops;
    struct anima_budget_usage *usage; /* NULL while it is released */
    TAILQ_ENTRY(anima_claim) in_usage, in_notices;
    size_t bytes;
    uint64_t stale_at, deadline; /* in milliseconds */
    uint8_t state, cause;
    bool has_notice;
    bool in_use; /* only its thread reads this, so without the lock */
};

/* Messages ------------------------------------------------------------------------------------- */

/* Reserves room for a whole message, in place of what the claim had. If this returns false, read no
 * more from the connection until `granted` or `evicted`. While a claim waits, those whose messages
 * have stalled are evicted. A message of unknown length should reserve ANIMA_SMALL_CLAIM_BYTES, and
 * then the longest that it may be. One that is longer than its owner's share gets in alone. */
bool anima_claim_reserve(anima_claim *claim, anima_account *owner, size_t bytes);

/* Notes that so many more bytes have arrived, which puts off the message's deadline. A claim for
 * replies may note in the same way that bytes have left. */
void anima_claim_progress(anima_claim *claim, size_t bytes);

/* The message has arrived, but stays in memory until the release. It can no longer be evicted. */
void anima_claim_finish(anima_claim *claim);

/* Replies -------------------------------------------------------------------------------------- */

/* Sets how many bytes wait for the client; 0 releases the claim. Past a limit, the claims that have
 * gone longest without shrinking or progress are evicted, which may include this one. */
void anima_claim_hold(anima_claim *claim, anima_account *owner, size_t bytes);

/* Either kind. It costs nothing if the claim is released already, and the claim may be reused. */
void anima_claim_release(anima_claim *claim);

/* The budget itself, on the world's thread ----------------------------------------------------- */

/* Call when the I/O threads have started. NULL when memory runs out. */
anima_budget *anima_budget_new(anima_io *io, const anima_config *config);

/* Takes the limits from a config that has been reloaded. */
void anima_budget_configure(anima_budget *budget, const anima_config *config);

/* Close it when the threads have ended, and free it when their loops have. NULL is allowed. */
void anima_budget_close(anima_budget *budget);
void anima_budget_free(anima_budget *budget);

#endif
