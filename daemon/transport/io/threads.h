/* The I/O threads own the clients' sockets. Each runs a loop of its own, and other threads reach it
 * only through its mailbox. Call these functions on the world's thread. */
#ifndef ANIMA_DAEMON_TRANSPORT_IO_THREADS_H
#define ANIMA_DAEMON_TRANSPORT_IO_THREADS_H

#include "daemon/clock/ticker.h"
#include "daemon/platform/mailbox.h"

typedef struct anima_io anima_io;
typedef struct anima_budget anima_budget;

typedef struct {
    unsigned index; /* from 0 */
    uv_loop_t loop;
    anima_mailbox mailbox;
    anima_mailbox *world; /* runs tasks on the world's thread */
    anima_budget *budget; /* all threads share one */
} anima_io_thread;

/* Starts `streams.threads` threads. `loop` is the world's. Stop *io whatever the outcome. */
anima_status anima_io_start(uv_loop_t *loop, anima_service *service, anima_ticker *ticker,
                            const anima_config *config, anima_io **io, anima_error *err);

/* Any thread may call these two. */
unsigned anima_io_thread_count(const anima_io *io);
anima_io_thread *anima_io_thread_at(anima_io *io, unsigned index);

/* Call on the thread itself. If it is in a turn of writing streams' messages, this runs the task
 * once at the end of that turn, before any socket is served. If not, it returns false. */
bool anima_io_after_sending(anima_io_thread *thread, anima_standing_task *task);

/* How many turns of all the threads were long enough to be stalls. `io` may be NULL. */
int64_t anima_io_stalls(const anima_io *io);

/* Stopping has three steps, each of which accepts NULL. The first comes just before the service is
 * freed, and from then on sessions get empty answers. The second comes when the transports have
 * closed their sessions and handles; it waits for the threads to end, after which the caller may
 * use their loops. The third comes when the world's loop has run again. */
void anima_io_leave_service(anima_io *io);
void anima_io_stop(anima_io *io);
void anima_io_free(anima_io *io);

#endif
