/* Signals from failed writes, duplicated sockets, and the limit on open files. */
#include "daemon/platform/descriptors.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

void anima_ignore_write_signals(void)
{
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

lws_sockfd_type anima_descriptor_copy(const uv_tcp_t *socket)
{
    uv_os_fd_t descriptor;
    if (uv_fileno((const uv_handle_t *)socket, &descriptor) != 0)
        return -1;
    return fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
}

void anima_descriptor_close(lws_sockfd_type socket)
{
    close(socket);
}

void anima_descriptor_send(lws_sockfd_type socket, const char *bytes, size_t size)
{
    (void)send(socket, bytes, size, 0);
}

size_t anima_descriptor_peek(lws_sockfd_type socket, char *bytes, size_t most)
{
    ssize_t size = recv(socket, bytes, most, MSG_PEEK);
    return size > 0 ? (size_t)size : 0;
}

/* libwebsockets fills 16 bytes of tables for each descriptor that the process may have, which in a
 * container can be a billion. So a higher limit is lowered while the context is made. */
struct lws_context *anima_descriptors_create_context(const struct lws_context_creation_info *info)
{
    struct rlimit before;
    if (getrlimit(RLIMIT_NOFILE, &before) != 0)
        return lws_create_context(info);
    struct rlimit wanted = before;
    wanted.rlim_cur =
        before.rlim_max < ANIMA_WANTED_DESCRIPTORS ? before.rlim_max : ANIMA_WANTED_DESCRIPTORS;
    setrlimit(RLIMIT_NOFILE, &wanted);
    struct lws_context *context = lws_create_context(info);
    if (before.rlim_cur > wanted.rlim_cur)
        setrlimit(RLIMIT_NOFILE, &before);
    return context;
}
