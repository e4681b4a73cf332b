/* Keeps NNG's listeners alive when a client hangs up in the middle of the greeting.
 *
 * Before 1.6, NNG takes EPIPE from such a client to mean that the listener itself was closed, and
 * stops accepting for good. It tells nobody, so the fault can only be kept from happening. */
#ifndef ANIMA_DAEMON_NNG_HANG_UPS_H
#define ANIMA_DAEMON_NNG_HANG_UPS_H

/* From now on, sendmsg reports a broken connection as ECONNRESET, in the whole process. */
void anima_nng_survive_hang_ups(void);

#endif
