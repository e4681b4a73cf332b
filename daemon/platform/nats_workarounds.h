/* Closes two data races between libnats's threads and OpenSSL. See docs/workarounds.md. */
#ifndef ANIMA_DAEMON_PLATFORM_NATS_WORKAROUNDS_H
#define ANIMA_DAEMON_PLATFORM_NATS_WORKAROUNDS_H

/* From now on, SSL_read and SSL_write take one lock on every thread but the caller's. Call it on
 * the loop's thread, before the first connection to NATS. */
void anima_nats_enable_workarounds(void);

#endif
