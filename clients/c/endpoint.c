/* Parses a client's list of addresses. */
#include "clients/c/endpoint.h"

#include "clients/c/failure.h"

#include <string.h>

static const char IPC[] = "ipc://";

static bool copy(anima_endpoint *to, const char *text, const char **place)
{
    if (!text || !*text)
        return true;
    *place = anima_arena_text(&to->arena, text);
    return *place != NULL;
}

static bool add_address(anima_endpoint *to, const char *text, size_t length)
{
    const char *divider = strstr(text, "://");
    const char *scheme = divider && divider < text + length ? "" : "tcp://";
    const char *address = anima_arena_format(&to->arena, "%s%.*s", scheme, (int)length, text);
    if (!address)
        return false;
    to->addresses[to->address_count++] = address;
    to->url = to->url ? anima_arena_format(&to->arena, "%s,%s", to->url, address) : address;
    return to->url != NULL;
}

bool anima_endpoint_read(anima_endpoint *to, const char *url, const char *token,
                         const char *ca_file, anima_client_error *err)
{
    if (!copy(to, token, &to->token) || !copy(to, ca_file, &to->ca_file))
        return anima_failure_no_memory(err);
    for (const char *rest = url && *url ? url : ANIMA_CLIENT_DEFAULT_URL;; rest++) {
        rest += strspn(rest, " ");
        /* A path may hold commas of its own. */
        size_t length = strncmp(rest, IPC, strlen(IPC)) == 0 ? strlen(rest) : strcspn(rest, ",");
        if (length == 0)
            return anima_failure(err, "bad_url", "address %zu of \"%s\" is empty",
                                 to->address_count + 1, url);
        if (to->address_count == ANIMA_MAX_ADDRESSES)
            return anima_failure(err, "bad_url", "more than %d addresses", ANIMA_MAX_ADDRESSES);
        if (!add_address(to, rest, length))
            return anima_failure_no_memory(err);
        rest += length;
        if (!*rest)
            return true;
    }
}

bool anima_url_has_tls(const char *url)
{
    return strncmp(url, "tls+", strlen("tls+")) == 0;
}
