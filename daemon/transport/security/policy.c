/* Checks the security settings at start, and keeps the admin token in its file. */
#include "daemon/transport/security/policy.h"

#include "daemon/platform/log.h"
#include "daemon/platform/secret_file.h"
#include "daemon/service/access.h"
#include "daemon/transport/security/certificate.h"

#include <limits.h>
#include <string.h>

bool anima_needs_token(const anima_config *config, const anima_address *listening_on)
{
    return config->require_token || !anima_address_is_loopback(listening_on);
}

/* The listeners that take commands. */
typedef struct {
    anima_address addresses[2];
    size_t count;
} command_listeners;

static anima_status find_command_listeners(const anima_config *config, command_listeners *found,
                                           anima_error *err)
{
    found->count = 0;
    if (config->control)
        ANIMA_TRY(anima_address_parse_url(config->control, &found->addresses[found->count++], err));
    if (config->http) {
        anima_address *http = &found->addresses[found->count++];
        ANIMA_TRY(anima_address_parse(config->http, http, err));
        http->tls = config->https;
    }
    return ANIMA_OK;
}

anima_status anima_security_check(const anima_config *config, anima_error *err)
{
    command_listeners found;
    anima_address publish = {0};
    ANIMA_TRY(find_command_listeners(config, &found, err));
    if (config->publish)
        ANIMA_TRY(anima_address_parse_url(config->publish, &publish, err));
    bool uses_tls = publish.tls, has_way_in = found.count == 0;
    for (size_t i = 0; i < found.count; i++) {
        uses_tls |= found.addresses[i].tls;
        has_way_in |= !anima_needs_token(config, &found.addresses[i]);
    }
    if (uses_tls)
        ANIMA_TRY(anima_check_certificate(config, err));
    if (!has_way_in && !config->state && !config->admin_token_file)
        return anima_fail(err, ANIMA_BAD_VALUE,
                          "tokens are needed, but with the state off there is nowhere to put the "
                          "first one; give --state DIR or --admin-token-file FILE");
    return ANIMA_OK;
}

static anima_status ensure_admin_token(anima_service *service, const anima_config *config,
                                       const char *path, anima_error *err)
{
    anima_out content = {0};
    anima_token *token = NULL;
    bool is_other_file = false;
    if (anima_read_secret(path, &content, err) == ANIMA_OK && content.size > 0) {
        is_other_file = strncmp(content.bytes, ANIMA_TOKEN_PREFIX, strlen(ANIMA_TOKEN_PREFIX)) != 0;
        content.bytes[strcspn(content.bytes, " \r\n")] = '\0';
        (void)anima_authenticate(service, content.bytes, true, &token, err);
    }
    anima_out_free(&content);
    if (token && token->is_first)
        return anima_make_private(path, err);
    if (is_other_file && config->admin_token_file)
        return anima_fail(err, ANIMA_EXISTS, "%s holds something other than a token", path);

    char text[ANIMA_TOKEN_BYTES], name[sizeof "admin.token of " + ANIMA_NODE_NAME_BYTES];
    snprintf(name, sizeof name, config->cluster ? "admin.token of %s" : "admin.token",
             config->node);
    ANIMA_TRY(anima_renew_first_token(service, name, text, err));
    ANIMA_TRY(anima_write_secret(path, text, err));
    anima_log(ANIMA_LOG_DEBUG, "wrote a new admin token to %s", path);
    return ANIMA_OK;
}

anima_status anima_security_start(anima_service *service, const anima_config *config,
                                  anima_error *err)
{
    command_listeners found;
    ANIMA_TRY(find_command_listeners(config, &found, err));
    for (const anima_address *at = found.addresses; at < found.addresses + found.count; at++)
        if (!at->tls && !anima_address_is_loopback(at))
            anima_log(ANIMA_LOG_WARNING,
                      "%s:%u has no TLS, so anyone on the way can read the tokens sent to it",
                      at->host, at->port);

    if (config->admin_token_file)
        return ensure_admin_token(service, config, config->admin_token_file, err);
    if (!config->state)
        return ANIMA_OK;
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s/admin.token", config->state) >= (int)sizeof path)
        return anima_fail(err, ANIMA_LIMIT, "the state folder's path is too long");
    return ensure_admin_token(service, config, path, err);
}
