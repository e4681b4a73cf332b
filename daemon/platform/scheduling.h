/* NNG passes each message between its threads several times. A thread that is woken usually takes
 * the core from its waker at once, does one message's work and sleeps again. With many connections,
 * most of the time goes on those switches. A patient thread waits for its turn, and then has many
 * messages to do. */
#ifndef ANIMA_DAEMON_PLATFORM_SCHEDULING_H
#define ANIMA_DAEMON_PLATFORM_SCHEDULING_H

#include <stddef.h>

/* Call it on NNG's threads. The calling one becomes patient, or with few connections prompt again.
 * It does nothing but on Linux, and leaves a scheduling policy that the user chose. */
void anima_schedule_as_batch(size_t connections);

#endif
