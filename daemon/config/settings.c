/* The table of settings, and the checks of values that it names. */
#include "daemon/config/settings.h"

#include "core/runtime/world.h"
#include "daemon/config/nats_urls.h"
#include "daemon/platform/address.h"
#include "daemon/platform/log.h"
#include "daemon/platform/udp.h"

#include <ctype.h>
#include <string.h>

static anima_status check_url(const char *text, anima_error *err)
{
    anima_address address;
    return anima_address_parse_url(text, &address, err);
}

static anima_status check_address(const char *text, anima_error *err)
{
    anima_address address;
    return anima_address_parse(text, &address, err);
}

static anima_status check_discovery(const char *text, anima_error *err)
{
    anima_socket_address address;
    return strcmp(text, "on") == 0 ? ANIMA_OK : anima_udp_parse_target(text, 1, &address, err);
}

static anima_status check_nats_urls(const char *text, anima_error *err)
{
    anima_nats_urls urls;
    return anima_nats_urls_parse(text, &urls, err);
}

static anima_status check_word(const char *text, const char *marks, anima_error *err)
{
    size_t size = 0;
    while (text[size] && (isalnum((unsigned char)text[size]) || strchr(marks, text[size])))
        size++;
    if (text[size] || size > ANIMA_NODE_NAME_BYTES)
        return anima_fail(err, ANIMA_BAD_VALUE,
                          "\"%s\" must be at most %d ASCII letters, digits and any of %s", text,
                          ANIMA_NODE_NAME_BYTES, marks);
    return ANIMA_OK;
}

static anima_status check_node_name(const char *text, anima_error *err)
{
    return check_word(text, "-_.", err);
}

static anima_status check_cluster_name(const char *text, anima_error *err)
{
    return check_word(text, "-_", err);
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
    return strspn(word, ANIMA_AUTHORITY_BYTES "*") == length &&
           (word[length - 1] == ']' || !memchr(word, ':', length));
}

static bool is_origin(const char *word, size_t length)
{
    size_t scheme = strspn(word, "abcdefghijklmnopqrstuvwxyz+-*");
    if (scheme == length)
        return strncmp(word, "null", length) == 0 || *word == '*';
    return strncmp(word + scheme, "://", 3) == 0 &&
           scheme + 3 + strspn(word + scheme + 3, ANIMA_AUTHORITY_BYTES "*") == length;
}

static anima_status check_host_patterns(const char *words, anima_error *err)
{
    return check_words(words, is_host, "a name in lower case with no port, such as studio.lan",
                       err);
}

static anima_status check_origin_patterns(const char *words, anima_error *err)
{
    return check_words(words, is_origin,
                       "an origin in lower case with no path, such as http://localhost:5173", err);
}

static const char *const formats[] = {"csv", "jsonl", NULL};

/* Past this, JSON's numbers are no longer exact. */
#define MAX_EXACT 9007199254740991.0

#define IN_CONFIG(type, member)                                                                    \
    .kind = ANIMA_SETTING_##type, .offset = offsetof(anima_config, member)
#define IN_AVATAR(type, member)                                                                    \
    .section = ANIMA_AVATAR_SECTION, .key = #member, .kind = ANIMA_SETTING_##type,                 \
    .offset = offsetof(anima_declared_avatar, member)
#define FLAG(name, value, takers) .flag = (name), .value_name = (value), .programs = (takers)
#define KEY(in, name) .section = (in), .key = (name)
#define LIMIT(name, target, usual, least, most, meaning)                                           \
    {KEY("limits", #name), IN_CONFIG(INTEGER, max_##name),                                         \
     .live = true,         .fallback = #usual,                                                     \
     .min = (least),       .max = (most),                                                          \
     .doc = (meaning)},

/* clang-format off */
const anima_setting anima_settings[] = {
    {FLAG("config", "FILE", ANIMA_SERVE), IN_CONFIG(PATH, file),
     .doc = "Read settings from this file. Flags outrank it."},

    {KEY("models", "folder"), FLAG("models", "DIR", ANIMA_SERVE | ANIMA_SIMULATE),
     IN_CONFIG(PATHS, models), .live = true,
     .doc = "A folder of models, searched in depth. May be repeated."},

    {KEY("clock", "rate"), FLAG("rate", "HZ", ANIMA_SERVE | ANIMA_SIMULATE),
     IN_CONFIG(NUMBER, rate), .fallback = "60", .min = 1, .max = ANIMA_MAX_RATE,
     .doc = "Ticks a second."},
    {KEY("clock", "threads"), FLAG("threads", "N", ANIMA_SERVE | ANIMA_SIMULATE),
     IN_CONFIG(INTEGER, threads), .fallback = "1", .min = 1, .max = ANIMA_MAX_WORKERS,
     .doc = "Threads that share the work of a tick."},
    {KEY("clock", "catch_up"), IN_CONFIG(NUMBER, catch_up), .fallback = "1", .min = 0, .max = 60,
     .doc = "The longest stall, in seconds, whose ticks are made up for."},
    {KEY("clock", "precise_timer"), IN_CONFIG(SWITCH, precise_timer), .fallback = "on",
     .doc = "Use the system's nanosecond timer, where there is one, instead of libuv's."},

    {KEY("control", "url"), FLAG("control", "URL", ANIMA_SERVE), IN_CONFIG(TEXT, control),
     .fallback = "tcp://127.0.0.1:7770", .may_be_off = true, .check = check_url,
     .doc = "Where commands come in (NNG REP), or off."},

    {KEY("publish", "url"), FLAG("publish", "URL", ANIMA_SERVE), IN_CONFIG(TEXT, publish),
     .fallback = "tcp://127.0.0.1:7771", .may_be_off = true, .check = check_url,
     .doc = "Where frames and events go out (NNG PUB), or off. With --require-token it is off "
            "unless it is given."},
    {KEY("publish", "avatars"), FLAG("publish-avatars", "NAMES", ANIMA_SERVE),
     IN_CONFIG(WORDS, publish_avatars), .fallback = "*", .live = true,
     .doc = "The avatars to publish: names or * patterns, with spaces between."},

    {KEY("http", "listen"), FLAG("http", "HOST:PORT", ANIMA_SERVE), IN_CONFIG(TEXT, http),
     .fallback = "127.0.0.1:7772", .may_be_off = true, .check = check_address,
     .doc = "Where HTTP, WebSocket and the dashboard are served, or off."},
    {KEY("http", "origins"), IN_CONFIG(WORDS, http_origins), .check = check_origin_patterns,
     .live = true,
     .doc = "Other sites whose pages may call: origins or * patterns, with spaces between."},
    {KEY("http", "hosts"), IN_CONFIG(WORDS, http_hosts), .check = check_host_patterns,
     .live = true,
     .doc = "Other names that this server goes by: names or * patterns, with spaces between."},
    {KEY("http", "tls"), FLAG("https", NULL, ANIMA_SERVE), IN_CONFIG(SWITCH, https),
     .fallback = "off", .doc = "Serve https:// and wss:// in place of http:// and ws://."},
    {KEY("http", "timeout"), IN_CONFIG(INTEGER, http_timeout), .fallback = "20", .min = 1,
     .max = 3600, .doc = "Seconds that a client has to send a request, read on, or answer a ping."},

    {KEY("vts", "listen"), FLAG("vts", "HOST:PORT", ANIMA_SERVE), IN_CONFIG(TEXT, vts),
     .fallback = "off", .may_be_off = true, .check = check_address,
     .doc = "Where the VTube Studio plugin API is served, or off. Plugins expect port 8001."},
    {KEY("vts", "avatar"), FLAG("vts-avatar", "NAME", ANIMA_SERVE), IN_CONFIG(TEXT, vts_avatar),
     .doc = "The avatar that plugins act on. By default, the first."},
    {KEY("vts", "discovery"), FLAG("vts-discovery", "WHERE", ANIMA_SERVE),
     IN_CONFIG(TEXT, vts_discovery), .fallback = "off", .may_be_off = true, .check = check_discovery,
     .doc = "Announce that port to plugins on UDP 47779: off, on, or the HOST[:PORT] to tell."},
    {KEY("vts", "origins"), IN_CONFIG(WORDS, vts_origins), .check = check_origin_patterns,
     .live = true,
     .doc = "Sites whose pages may ask to be plugins: origins or * patterns, with spaces between."},

    {KEY("view", "renderers"), FLAG("renderers", "DIR", ANIMA_SERVE), IN_CONFIG(PATH, renderers),
     .doc = "What make web built, if not in web or ../share/anima/web from the program's folder."},
    {KEY("view", "live2d_core"), FLAG("live2d-core", "FILE", ANIMA_SERVE),
     IN_CONFIG(PATH, live2d_core),
     .doc = "Your own copy of live2dcubismcore.min.js, with which the pages draw Live2D models."},

    {KEY("tokens", "require"), FLAG("require-token", NULL, ANIMA_SERVE),
     IN_CONFIG(SWITCH, require_token), .fallback = "off",
     .doc = "Demand a token on loopback too, as on every other address."},
    {KEY("tokens", "admin_file"), FLAG("admin-token-file", "FILE", ANIMA_SERVE),
     IN_CONFIG(PATH, admin_token_file),
     .doc = "Write the first admin token here, in place of admin.token in the state folder."},

    {KEY("tls", "certificate"), FLAG("tls-certificate", "FILE", ANIMA_SERVE),
     IN_CONFIG(PATH, tls_certificate),
     .doc = "The certificate and its chain, in PEM, for tls+tcp:// addresses and --https."},
    {KEY("tls", "key"), FLAG("tls-key", "FILE", ANIMA_SERVE), IN_CONFIG(PATH, tls_key),
     .doc = "Its private key, in PEM, unless the certificate's file holds that too."},

    {KEY("state", "folder"), FLAG("state", "DIR", ANIMA_SERVE), IN_CONFIG(PATH, state),
     .fallback = ANIMA_STATE_HOME "/anima", .may_be_off = true,
     .doc = "The folder of lasting state, or off."},
    {KEY("state", "record"), FLAG("record", "FILE", ANIMA_SERVE), IN_CONFIG(PATH, record),
     .fallback = "off", .may_be_off = true,
     .doc = "Write every change to this file, as a script for simulate and replay, or off."},

    {KEY("cluster", "url"), FLAG("cluster", "URL", ANIMA_SERVE), IN_CONFIG(TEXT, cluster),
     .fallback = "off", .may_be_off = true, .check = check_nats_urls,
     .doc = "The NATS servers of a cluster to join, with commas between, or off."},
    {KEY("cluster", "node"), FLAG("node", "NAME", ANIMA_SERVE), IN_CONFIG(TEXT, node),
     .check = check_node_name, .doc = "This node's name. By default, the machine's."},
    {KEY("cluster", "name"), IN_CONFIG(TEXT, cluster_name), .fallback = "anima",
     .check = check_cluster_name, .doc = "Keeps apart clusters that share one NATS."},
    {KEY("cluster", "relay"), FLAG("relay", NULL, ANIMA_SERVE), IN_CONFIG(SWITCH, relay),
     .fallback = "off", .doc = "Serve clients, but own no avatar."},
    {KEY("cluster", "capacity"), FLAG("capacity", "N", ANIMA_SERVE), IN_CONFIG(INTEGER, capacity),
     .fallback = "250000", .min = 0, .max = 10000000, .live = true,
     .doc = "The most avatars that this node takes. Nodes fill in proportion to it."},
    {KEY("cluster", "lease"), FLAG("lease", "SECONDS", ANIMA_SERVE), IN_CONFIG(NUMBER, lease),
     .fallback = "2", .min = 0.2, .max = 60,
     .doc = "Seconds of silence after which other nodes take this one's avatars."},
    {KEY("cluster", "replicas"), IN_CONFIG(INTEGER, replicas), .fallback = "1", .min = 1, .max = 5,
     .doc = "NATS servers that keep a copy of the state. It counts when the cluster is first made."},
    {KEY("cluster", "join_timeout"), IN_CONFIG(NUMBER, join_timeout), .fallback = "10", .min = 0.1,
     .max = 86400, .doc = "Seconds that a starting node waits for NATS before it gives up."},
    {KEY("cluster", "user"), IN_CONFIG(TEXT, cluster_user), .doc = "The user to give NATS."},
    {KEY("cluster", "password_file"), IN_CONFIG(PATH, cluster_password_file),
     .doc = "A file that holds that user's password."},
    {KEY("cluster", "token_file"), IN_CONFIG(PATH, cluster_token_file),
     .doc = "A file that holds a token for NATS."},
    {KEY("cluster", "credentials"), IN_CONFIG(PATH, cluster_credentials),
     .doc = "A NATS .creds file, with a user's JWT and seed."},
    {KEY("cluster", "tls"), IN_CONFIG(SWITCH, cluster_tls), .fallback = "off",
     .doc = "Insist on TLS to NATS. A tls:// URL, tls_ca or tls_certificate does so too."},
    {KEY("cluster", "tls_ca"), IN_CONFIG(PATH, cluster_tls_ca),
     .doc = "An authority to trust for NATS's certificate, in PEM, beside the system's."},
    {KEY("cluster", "tls_certificate"), IN_CONFIG(PATH, cluster_tls_certificate),
     .doc = "This node's certificate, in PEM, for a NATS that verifies its clients."},
    {KEY("cluster", "tls_key"), IN_CONFIG(PATH, cluster_tls_key),
     .doc = "Its private key, in PEM, unless the certificate's file holds that too."},

    {KEY("streams", "threads"), FLAG("stream-threads", "N", ANIMA_SERVE),
     IN_CONFIG(INTEGER, stream_threads), .fallback = "0", .min = 0, .max = ANIMA_MAX_WORKERS,
     .doc = "Threads that own clients' sockets and serve their streams. 0 means one for each core "
            "but the first, from 1 to 4."},
    {KEY("streams", "heartbeat"), IN_CONFIG(NUMBER, stream_heartbeat), .live = true,
     .fallback = "15", .min = 0.1, .max = 3600,
     .doc = "Seconds that a pull waits before it gets an empty message."},
    {KEY("streams", "reset_after"), IN_CONFIG(NUMBER, stream_reset_after), .live = true,
     .fallback = "30", .min = 0.1, .max = 86400,
     .doc = "Seconds without a pull before a stream drops its events and starts afresh."},
    {KEY("streams", "close_after"), IN_CONFIG(NUMBER, stream_close_after), .live = true,
     .fallback = "120", .min = 0.1, .max = 86400,
     .doc = "Seconds without a pull before a stream is closed."},

    {KEY("limits", "connections"), IN_CONFIG(INTEGER, connections), .live = true,
     .fallback = "4096", .min = 1, .max = ANIMA_MAX_CONNECTIONS,
     .doc = "Connections to each listener."},
    {KEY("limits", "message_bytes"), IN_CONFIG(INTEGER, message_bytes), .live = true,
     .fallback = "4194304", .min = 1024, .max = 1 << 30,
     .doc = "The longest request or batch."},
    {KEY("limits", "in_flight"), IN_CONFIG(INTEGER, in_flight), .live = true,
     .fallback = "16384", .min = 1024, .max = 1 << 20,
     .doc = "Requests of one control connection whose replies have not left."},
    {KEY("limits", "unsent_bytes"), IN_CONFIG(INTEGER, unsent_bytes), .live = true,
     .fallback = "67108864", .min = 1 << 20, .max = 1 << 30,
     .doc = "Replies that wait for one control connection to read them."},
    {KEY("limits", "unsent_total_bytes"), IN_CONFIG(INTEGER, unsent_total_bytes),
     .live = true, .fallback = "536870912", .min = 1 << 20, .max = 1LL << 40,
     .doc = "Replies that wait for all connections. Those with no token may have half."},
    {KEY("limits", "unfinished_bytes"), IN_CONFIG(INTEGER, unfinished_bytes),
     .live = true, .fallback = "536870912", .min = 1 << 20, .max = 1LL << 40,
     .doc = "Messages that are still arriving, on all connections together."},
    {KEY("limits", "unfinished_anonymous_bytes"), IN_CONFIG(INTEGER, unfinished_anonymous_bytes),
     .live = true, .fallback = "67108864", .min = 1 << 20, .max = 1LL << 40,
     .doc = "The share of all connections that have shown no token."},
    {KEY("limits", "unfinished_seconds"), IN_CONFIG(INTEGER, unfinished_seconds),
     .live = true, .fallback = "20", .min = 1, .max = 3600,
     .doc = "How long a message may stall, or wait for room."},
    ANIMA_ENGINE_LIMITS(LIMIT)

    {KEY("log", "level"), FLAG("log-level", "LEVEL", ANIMA_SERVE | ANIMA_SIMULATE),
     IN_CONFIG(CHOICE, log_level), .fallback = "info", .choices = anima_log_level_names,
     .live = true,
     .doc = "How much goes to standard error."},

    {IN_AVATAR(TEXT, model), .doc = "Its model. By default, the one with the avatar's name."},
    {IN_AVATAR(INTEGER, seed), .max = MAX_EXACT,
     .doc = "Seeds its blinks and picks of motions. By default, its name does."},
    {IN_AVATAR(SWITCH, idle), .fallback = "on", .doc = "Play idle motions when nothing else plays."},
    {IN_AVATAR(SWITCH, blink), .fallback = "on", .doc = "Blink by itself."},
    {IN_AVATAR(SWITCH, breath), .fallback = "on", .doc = "Breathe."},
    {IN_AVATAR(SWITCH, physics), .fallback = "on", .doc = "Run the model's physics, unless its .vtube.json turns it off."},
    {IN_AVATAR(SWITCH, pose), .fallback = "on", .doc = "Show one part of each pose group."},

    {FLAG("ticks", "N", ANIMA_SIMULATE), IN_CONFIG(INTEGER, ticks), .fallback = "60",
     .max = MAX_EXACT, .doc = "Print ticks 0 to N - 1."},
    {FLAG("format", "FORMAT", ANIMA_SIMULATE), IN_CONFIG(CHOICE, format), .fallback = "jsonl",
     .choices = formats, .doc = "CSV holds one avatar's values; JSONL holds everything."},
    {FLAG("json", NULL, ANIMA_CHECK), IN_CONFIG(SWITCH, json),
     .doc = "Print what model.describe returns, one line for each model."},
    {FLAG("check-config", NULL, ANIMA_SERVE), IN_CONFIG(SWITCH, check_config),
     .doc = "Check the settings and the declared avatars, print the settings, and exit."},
    {FLAG("version", NULL, ANIMA_SERVE), IN_CONFIG(SWITCH, version),
     .doc = "Print the version and exit."},
    {FLAG("help", NULL, ANIMA_SERVE | ANIMA_SIMULATE | ANIMA_CHECK), IN_CONFIG(SWITCH, help),
     .doc = "Print the flags and exit."},
    {0},
};
/* clang-format on */

_Static_assert(ANIMA_COUNT(anima_settings) <= ANIMA_MAX_SETTINGS, "raise ANIMA_MAX_SETTINGS");

bool anima_setting_is_in(const anima_setting *setting, const char *section)
{
    return setting->section && strcmp(setting->section, section) == 0;
}

bool anima_setting_is_list(const anima_setting *setting)
{
    return setting->kind == ANIMA_SETTING_WORDS || setting->kind == ANIMA_SETTING_PATHS;
}
