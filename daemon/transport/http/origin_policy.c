/* Decides whether a request's Host and Origin headers are allowed. */
#include "daemon/transport/http/origin_policy.h"

#include "core/base/pattern.h"
#include "core/import/path.h"

#include <string.h>

static bool is_listed(const anima_texts *patterns, const char *text)
{
    for (uint32_t i = 0; i < patterns->count; i++)
        if (anima_pattern_matches(patterns->items[i], text))
            return true;
    return false;
}

/* Parses HOST or HOST:PORT, and puts the host in lower case. Without a port, the port is 0. */
static bool parse_authority(const char *text, anima_address *address)
{
    char whole[ANIMA_URL_BYTES];
    const char *colon = strrchr(text, ':');
    int size =
        snprintf(whole, sizeof whole, "%s%s", text, colon && !strchr(colon, ']') ? "" : ":0");
    if (size < 0 || (size_t)size >= sizeof whole)
        return false;
    anima_path_lower(whole);
    anima_error ignored;
    return anima_address_parse(whole, address, &ignored) == ANIMA_OK;
}

/* The names that no other site can make its own. */
static bool is_own_name(const anima_origin_policy *policy, const char *name)
{
    return strcmp(name, "localhost") == 0 || strcmp(name, "127.0.0.1") == 0 ||
           strcmp(name, "[::1]") == 0 || strcmp(name, policy->address.host) == 0;
}

/* Off loopback the daemon may go by any name, and tokens keep other sites out. */
static bool allows_host(const anima_origin_policy *policy, const char *host)
{
    anima_address asked;
    return parse_authority(host, &asked) &&
           (!anima_address_is_loopback(&policy->address) || is_own_name(policy, asked.host) ||
            is_listed(&policy->hosts, asked.host));
}

static bool allows_origin(const anima_origin_policy *policy, const char *host, const char *origin)
{
    if (!*origin || origin[strspn(origin, ANIMA_AUTHORITY_BYTES "ABCDEFGHIJKLMNOPQRSTUVWXYZ+/")])
        return false;
    if (is_listed(&policy->origins, origin))
        return true;
    size_t length = strlen(policy->scheme);
    if (strncmp(origin, policy->scheme, length) != 0 || strncmp(origin + length, "://", 3) != 0)
        return false;
    const char *authority = origin + length + 3;
    if (host && anima_same_but_case(authority, host))
        return true; /* the same origin, on whatever port a tunnel gives the daemon */
    anima_address from;
    return parse_authority(authority, &from) && is_own_name(policy, from.host) &&
           from.port == policy->address.port;
}

anima_status anima_origin_policy_check(const anima_origin_policy *policy, const char *host,
                                       const char *origin, anima_error *err)
{
    if (host && !allows_host(policy, host))
        return anima_fail(err, ANIMA_FORBIDDEN,
                          "the Host \"%.200s\" is not this server; see the setting http.hosts",
                          host);
    if (origin && !allows_origin(policy, host, origin))
        return anima_fail(err, ANIMA_FORBIDDEN,
                          "pages from \"%.200s\" may not call; see the setting http.origins",
                          origin);
    return ANIMA_OK;
}
