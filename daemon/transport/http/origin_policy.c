#include "daemon/transport/http/origin_policy.h"

#include "core/base/pattern.h"
#include "core/import/path.h"

#include <string.h>

#define NAME_BYTES "abcdefghijklmnopqrstuvwxyz0123456789.-_[]:"

static bool is_listed(const anima_texts *patterns, const char *text)
{
    for (uint32_t i = 0; i < patterns->count; i++)
        if (anima_pattern_matches(patterns->items[i], text))
            return true;
    return false;
}

/* HOST or HOST:PORT, giving the host in lower case. Without a port, the port is 0. */
static bool parse_authority(const char *text, anima_address *address)
{
    char whole[ANIMA_URL_BYTES];
    const char *colon = strrchr(text, ':');
    int size =
        snprintf(whole, sizeof whole, "%s%s", text, colon && !strchr(colon, ']') ? "" : ":0");
    if (size < 0 || (size_t)size >= sizeof whole)
        return false;
    for (char *c = whole; *c; c++)
        if (*c >= 'A' && *c <= 'Z')
            *c += 'a' - 'A';
    anima_error ignored;
    return anima_address_parse(whole, address, &ignored) == ANIMA_OK;
}

/* The names that no other site can make its own. */
static bool is_own_name(const anima_origin_policy *guard, const char *name)
{
    return strcmp(name, "localhost") == 0 || strcmp(name, "127.0.0.1") == 0 ||
           strcmp(name, "[::1]") == 0 || strcmp(name, guard->address.host) == 0;
}

static bool allows_host(const anima_origin_policy *guard, const char *host)
{
    anima_address asked;
    return parse_authority(host, &asked) && (guard->any_host || is_own_name(guard, asked.host) ||
                                             is_listed(guard->hosts, asked.host));
}

static bool allows_origin(const anima_origin_policy *guard, const char *host, const char *origin)
{
    if (!*origin || origin[strspn(origin, NAME_BYTES "ABCDEFGHIJKLMNOPQRSTUVWXYZ+/")])
        return false;
    if (is_listed(guard->origins, origin))
        return true;
    size_t length = strlen(guard->scheme);
    if (strncmp(origin, guard->scheme, length) != 0 || strncmp(origin + length, "://", 3) != 0)
        return false;
    const char *authority = origin + length + 3;
    if (host && anima_same_but_case(authority, host))
        return true; /* whatever port a tunnel gives this server */
    anima_address from;
    return parse_authority(authority, &from) && is_own_name(guard, from.host) &&
           from.port == guard->address.port;
}

anima_status anima_origin_policy_check(const anima_origin_policy *guard, const char *host,
                                       const char *origin, anima_error *err)
{
    if (host && !allows_host(guard, host))
        return anima_fail(err, ANIMA_FORBIDDEN,
                          "the Host \"%.200s\" is not this server; see the setting http.hosts",
                          host);
    if (origin && !allows_origin(guard, host, origin))
        return anima_fail(err, ANIMA_FORBIDDEN,
                          "pages from \"%.200s\" may not call; see the setting http.origins",
                          origin);
    return ANIMA_OK;
}

static anima_status check_words(const char *words, bool (*is_valid)(const char *, size_t),
                                const char *wanted, anima_error *err)
{
    for (size_t length; *(words += strspn(words, " \t")); words += length) {
        length = strcspn(words, " \t");
        if (!is_valid(words, length))
            return anima_fail(err, ANIMA_BAD_VALUE, "\"%.*s\" is not %s", (int)length, words,
                              wanted);
    }
    return ANIMA_OK;
}

static bool is_host(const char *word, size_t length)
{
    return strspn(word, NAME_BYTES "*") == length &&
           (word[length - 1] == ']' || !memchr(word, ':', length));
}

static bool is_origin(const char *word, size_t length)
{
    size_t scheme = strspn(word, "abcdefghijklmnopqrstuvwxyz+-*");
    if (scheme == length)
        return strncmp(word, "null", length) == 0 || *word == '*';
    return strncmp(word + scheme, "://", 3) == 0 &&
           scheme + 3 + strspn(word + scheme + 3, NAME_BYTES "*") == length;
}

anima_status anima_check_host_patterns(const char *words, anima_error *err)
{
    return check_words(words, is_host, "a name in lower case with no port, such as studio.lan",
                       err);
}

anima_status anima_check_origin_patterns(const char *words, anima_error *err)
{
    return check_words(words, is_origin,
                       "an origin in lower case with no path, such as http://localhost:5173", err);
}
