/* Closes two data races between libnats's threads and OpenSSL. See docs/workarounds.md. */
#ifndef ANIMA_DAEMON_PLATFORM_NATS_WORKAROUNDS_H
#define ANIMA_DAEMON_PLATFORM_NATS_WORKAROUNDS_H

/* From now on, SSL_read and SSL_write take one lock. Call it before the first connection to NATS.
 */
void anima_nats_enable_workarounds(void);

/* Spares the caller's thread that lock. It is for the threads on which libwebsockets runs. */
void anima_nats_exempt_this_thread(void);

#endif
