/* Mends two faults of NNG 1.5 that one client can set off. NNG tells nobody of either and cannot be
 * brought back from them, so they can only be kept from happening.
 *
 * - It takes EPIPE from a client that hangs up during the greeting to mean that the listener itself
 *   was closed, and stops accepting for good.
 * - It moves a message in pieces. If the connection is closed between two, it drops the next one
 *   without completing it. Its only thread for clearing up then waits on that for ever: no later
 *   connection is freed or reported closed, and nng_close never returns. */
#ifndef ANIMA_DAEMON_PLATFORM_NNG_WORKAROUNDS_H
#define ANIMA_DAEMON_PLATFORM_NNG_WORKAROUNDS_H

/* From now on, in the whole process, sendmsg reports a broken connection as ECONNRESET, and a
 * transfer that NNG drops completes with NNG_ECLOSED. */
void anima_nng_enable_workarounds(void);

#endif
