/* libwebsockets serves every socket that is ready before its loop can do anything else, and has no
 * callback for some of what it reads, such as pings. This bounds that time, and shares it fairly
 * among the sockets. It has no effect but on Linux. See docs/workarounds.md. */
#ifndef ANIMA_DAEMON_PLATFORM_POLL_TURNS_H
#define ANIMA_DAEMON_PLATFORM_POLL_TURNS_H

/* Call on a loop's thread at least once before each wait for events. It applies to the uv_poll_t
 * handles that the thread starts from then on. */
void anima_poll_turns_next(void);

/* Call when the thread will make no more of those calls. */
void anima_poll_turns_stop(void);

#endif
