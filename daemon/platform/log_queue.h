/* Writes lines to a descriptor, in order, without making the threads that log wait for its reader.
 * A lone line is written at once if there is room, so that it is not lost in a crash. Other lines
 * wait for a thread of the queue's own. Once a megabyte waits, further lines are dropped, and a
 * line then tells how many. Any thread may use a queue. It lasts until the process exits, since its
 * thread may be blocked in a write. */
#ifndef ANIMA_DAEMON_PLATFORM_LOG_QUEUE_H
#define ANIMA_DAEMON_PLATFORM_LOG_QUEUE_H

#include <stddef.h>

typedef struct anima_log_queue anima_log_queue;

/* `prefix` starts the line that tells of dropped ones. Returns NULL if the system has no room. */
anima_log_queue *anima_log_queue_new(int descriptor, const char *prefix);

void anima_log_queue_add(anima_log_queue *queue, const char *line, size_t size);

/* Waits until every line is written, but for a second at most. */
void anima_log_queue_flush(anima_log_queue *queue);

#endif
