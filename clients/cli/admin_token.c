/* Finds and reads the admin token of a daemon on this machine. */
#include "clients/cli/admin_token.h"

#include <limits.h>
#include <nng/nng.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <uv.h>

enum { LOOPBACK_NETWORK = 127 };

/* Uses NNG's parser, so that the host that is checked is the host that is dialled. */
static bool is_loopback(const char *text)
{
    nng_url *url;
    if (nng_url_parse(&url, text) != 0)
        return false;
    const char *host = url->u_hostname ? url->u_hostname : ""; /* a path has none */
    unsigned char ipv4[4];
    bool is_local = strcmp(host, "localhost") == 0 || strcmp(host, "::1") == 0 ||
                    (uv_inet_pton(AF_INET, host, ipv4) == 0 && ipv4[0] == LOOPBACK_NETWORK);
    nng_url_free(url);
    return is_local;
}

static bool find_file(const char *folder, char path[PATH_MAX])
{
    const char *below = "";
    char home[PATH_MAX];
    size_t size = sizeof home;
    if (!folder) {
        folder = getenv("XDG_STATE_HOME");
        below = "/anima";
    }
    if (*below && !(folder && *folder == '/')) {
        if (uv_os_homedir(home, &size) != 0)
            return false;
        folder = home;
        below = "/.local/state/anima";
    }
    return snprintf(path, PATH_MAX, "%s%s/admin.token", folder, below) < PATH_MAX;
}

bool read_admin_token(const anima_endpoint *to, const char *folder, char *token, size_t size)
{
    for (size_t i = 0; i < to->address_count; i++)
        if (!is_loopback(to->addresses[i]))
            return false;
    char path[PATH_MAX];
    FILE *file = find_file(folder, path) ? fopen(path, "rb") : NULL;
    if (!file)
        return false;
    bool found = fgets(token, (int)size, file) != NULL;
    fclose(file);
    if (found)
        token[strcspn(token, " \r\n")] = '\0';
    return found;
}
