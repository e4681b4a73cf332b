/* The POSIX calls on file descriptors that the daemon needs. */
#ifndef ANIMA_DAEMON_PLATFORM_DESCRIPTORS_H
#define ANIMA_DAEMON_PLATFORM_DESCRIPTORS_H

#include <libwebsockets.h>
#include <uv.h>

enum { ANIMA_WANTED_DESCRIPTORS = 32768 };

/* Makes a write to a closed socket, or past a file's size limit, fail and not end the process. */
void anima_ignore_write_signals(void);

/* Duplicates the socket's descriptor, so that it outlasts the handle. Negative on failure. */
lws_sockfd_type anima_descriptor_copy(const uv_tcp_t *socket);

void anima_descriptor_close(lws_sockfd_type socket);

/* Sends as much as a socket takes without blocking. */
void anima_descriptor_send(lws_sockfd_type socket, const char *bytes, size_t size);

/* Copies what has arrived on a socket that does not block, and leaves it unread. Returns how much.
 */
size_t anima_descriptor_peek(lws_sockfd_type socket, char *bytes, size_t most);

/* Calls lws_create_context, after raising the limit on open files to suit many renderers. */
struct lws_context *anima_descriptors_create_context(const struct lws_context_creation_info *info);

#endif
