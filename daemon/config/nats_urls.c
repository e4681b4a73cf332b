/* Splits and checks the list of NATS servers. */
#include "daemon/config/nats_urls.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool is_host_and_port(const char *host)
{
    const char *end = *host == '[' ? strchr(host, ']') : host + strcspn(host, ":/");
    if (!end || end == host)
        return false;
    end += *host == '[';
    if (*end == ':') {
        char *after;
        unsigned long port = strtoul(end + 1, &after, 10);
        if (port < 1 || port > 65535)
            return false;
        end = after;
    }
    return !*end;
}

static anima_status add_url(anima_nats_urls *urls, char *url, anima_error *err)
{
    if (urls->count == ANIMA_MAX_NATS_URLS)
        return anima_fail(err, ANIMA_LIMIT, "at most %d servers may be given", ANIMA_MAX_NATS_URLS);
    if (url[strlen(url) - 1] == '/')
        url[strlen(url) - 1] = '\0';
    bool tls = strncmp(url, "tls://", strlen("tls://")) == 0;
    const char *scheme = tls ? "tls://" : "nats://";
    const char *host = strncmp(url, scheme, strlen(scheme)) == 0 ? url + strlen(scheme) : NULL;
    if (host && strrchr(host, '@'))
        host = strrchr(host, '@') + 1;
    if (!host || !is_host_and_port(host))
        return anima_fail(err, ANIMA_BAD_VALUE,
                          "server %zu must look like nats://HOST:PORT or tls://HOST:PORT",
                          urls->count + 1);
    size_t used = strlen(urls->shown);
    snprintf(urls->shown + used, sizeof urls->shown - used, "%s%s%s", used ? "," : "", scheme,
             host);
    urls->each[urls->count++] = url;
    urls->tls |= tls;
    return ANIMA_OK;
}

anima_status anima_nats_urls_parse(const char *text, anima_nats_urls *urls, anima_error *err)
{
    *urls = (anima_nats_urls){0};
    if (snprintf(urls->text, sizeof urls->text, "%s", text) >= (int)sizeof urls->text)
        return anima_fail(err, ANIMA_LIMIT, "must be shorter than %d bytes", ANIMA_NATS_URLS_BYTES);
    char *rest;
    for (char *url = strtok_r(urls->text, ", ", &rest); url; url = strtok_r(NULL, ", ", &rest))
        ANIMA_TRY(add_url(urls, url, err));
    return urls->count > 0 ? ANIMA_OK : anima_fail(err, ANIMA_BAD_VALUE, "names no server");
}
