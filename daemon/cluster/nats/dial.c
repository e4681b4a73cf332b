/* Turns the cluster's settings into libnats's options, and its failures into plain errors. */
#include "daemon/cluster/nats/dial.h"

#include "daemon/config/nats_urls.h"
#include "daemon/platform/log.h"
#include "daemon/platform/secret_file.h"

#include <sodium.h>
#include <string.h>

enum {
    CONNECT_MS = 2000,
    WRITE_MS = 2000,
    /* A connection that has gone silent is given up after this many pings. */
    PING_MS = 1000,
    UNANSWERED_PINGS = 2,
};

/* Returns libnats's last error, without the source location that it starts with. */
static const char *cause_of(natsStatus status)
{
    const char *text = nats_GetLastError(NULL);
    const char *rest = text ? strstr(text, "): ") : NULL;
    return rest ? rest + strlen("): ") : natsStatus_GetText(status);
}

static anima_status check(natsStatus status, const char *setting, anima_error *err)
{
    if (status == NATS_OK)
        return ANIMA_OK;
    return anima_fail(err, ANIMA_BAD_VALUE, "%s: %s", setting, cause_of(status));
}

static anima_status set_servers(natsOptions *options, const anima_config *config, anima_error *err)
{
    anima_nats_urls urls;
    ANIMA_TRY(anima_nats_urls_parse(config->cluster, &urls, err));
    ANIMA_TRY(check(natsOptions_SetServers(options, urls.each, (int)urls.count), "url", err));
    bool secure = urls.tls || config->cluster_tls || config->cluster_tls_ca ||
                  config->cluster_tls_certificate;
    if (!secure)
        return ANIMA_OK;
    ANIMA_TRY(check(natsOptions_SetSecure(options, true), "tls", err));
    if (config->cluster_tls_ca)
        ANIMA_TRY(check(natsOptions_LoadCATrustedCertificates(options, config->cluster_tls_ca),
                        "tls_ca", err));
    const char *certificate = config->cluster_tls_certificate;
    const char *key = config->cluster_tls_key ? config->cluster_tls_key : certificate;
    if (!certificate)
        return ANIMA_OK;
    return check(natsOptions_LoadCertificatesChain(options, certificate, key), "tls_certificate",
                 err);
}

/* With no user, the file holds a token. */
static anima_status set_secret(natsOptions *options, const char *user, const char *path,
                               anima_error *err)
{
    const char *setting = user ? "password_file" : "token_file";
    anima_out secret = {0};
    anima_status status = anima_read_secret(path, &secret, err);
    if (status == ANIMA_OK) {
        secret.bytes[strcspn(secret.bytes, "\r\n")] = '\0';
        status = check(user ? natsOptions_SetUserInfo(options, user, secret.bytes)
                            : natsOptions_SetToken(options, secret.bytes),
                       setting, err);
        sodium_memzero(secret.bytes, secret.size);
    } else {
        status = anima_error_within(err, "%s", setting);
    }
    anima_out_free(&secret);
    return status;
}

static anima_status set_credentials(natsOptions *options, const anima_config *config,
                                    anima_error *err)
{
    if (!config->cluster_user != !config->cluster_password_file)
        return anima_fail(err, ANIMA_BAD_VALUE, "give both user and password_file, or neither");
    if (config->cluster_user)
        ANIMA_TRY(set_secret(options, config->cluster_user, config->cluster_password_file, err));
    if (config->cluster_token_file)
        ANIMA_TRY(set_secret(options, NULL, config->cluster_token_file, err));
    if (!config->cluster_credentials)
        return ANIMA_OK;
    return check(
        natsOptions_SetUserCredentialsFromFiles(options, config->cluster_credentials, NULL),
        "credentials", err);
}

/* Logs errors that belong to no call, such as a subject that this user may not use. */
static void on_async_error(natsConnection *connection, natsSubscription *subscription,
                           natsStatus status, void *context)
{
    (void)subscription, (void)context;
    const char *text = NULL;
    natsConnection_GetLastError(connection, &text);
    anima_log(ANIMA_LOG_WARNING, "NATS reports: %.255s",
              text && *text ? text : natsStatus_GetText(status));
}

/* One thread delivers for all subscriptions, so messages keep their order. */
static void set_fixed_options(natsOptions *options, const anima_config *config)
{
    natsOptions_SetName(options, config->node);
    natsOptions_SetAllowReconnect(options, false);
    natsOptions_SetTimeout(options, CONNECT_MS);
    natsOptions_SetWriteDeadline(options, WRITE_MS); /* nats_workarounds.c relies on this */
    natsOptions_SetPingInterval(options, PING_MS);
    natsOptions_SetMaxPingsOut(options, UNANSWERED_PINGS);
    natsOptions_SetSendAsap(options, true);
    natsOptions_SetNoEcho(options, true);
    natsOptions_UseGlobalMessageDelivery(options, true);
    natsOptions_SetErrorHandler(options, on_async_error, NULL);
}

static anima_status connect_with(natsOptions *options, const anima_config *config,
                                 natsConnection **connection, anima_error *err)
{
    set_fixed_options(options, config);
    ANIMA_TRY(set_servers(options, config, err));
    ANIMA_TRY(set_credentials(options, config, err));
    natsStatus status = natsConnection_Connect(connection, options);
    switch (status) {
    case NATS_OK:
        return ANIMA_OK;
    case NATS_CONNECTION_AUTH_FAILED:
    case NATS_NOT_PERMITTED:
        return anima_fail(err, ANIMA_UNAUTHORIZED, "NATS refused the credentials");
    case NATS_SECURE_CONNECTION_WANTED:
        return anima_fail(err, ANIMA_BAD_VALUE, "TLS is set, but NATS does not offer it");
    case NATS_SECURE_CONNECTION_REQUIRED:
    case NATS_SSL_ERROR:
        return anima_fail(err, ANIMA_BAD_VALUE, "TLS with NATS failed: %s", cause_of(status));
    case NATS_PROTOCOL_ERROR: /* TLS 1.3 refuses a client only after its handshake has ended */
        return anima_fail(err, ANIMA_UNAVAILABLE,
                          "the server hung up, as NATS does if TLS refuses this node's "
                          "certificate: %s",
                          cause_of(status));
    default:
        return anima_fail(err, ANIMA_UNAVAILABLE, "%s", cause_of(status));
    }
}

anima_status anima_nats_dial(const anima_config *config, natsConnectionHandler on_closed,
                             void *context, natsConnection **connection, anima_error *err)
{
    natsOptions *options;
    *connection = NULL;
    if (natsOptions_Create(&options) != NATS_OK)
        return anima_no_memory(err);
    natsOptions_SetClosedCB(options, on_closed, context);
    anima_status status = connect_with(options, config, connection, err);
    natsOptions_Destroy(options);
    return status;
}
