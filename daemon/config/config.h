/* What animad was asked to do: the defaults, then the config file, then the command line.
 * settings.c describes each member. */
#ifndef ANIMA_DAEMON_CONFIG_CONFIG_H
#define ANIMA_DAEMON_CONFIG_CONFIG_H

#include "core/base/arena.h"
#include "core/base/list.h"
#include "daemon/config/limits.h"

#include <stdio.h>

enum {
    ANIMA_MAX_CONFIG_LINE_BYTES = 8000,
    ANIMA_MAX_CONFIG_LINES = 100000,
};

/* A bit for each of the daemon's programs, so that a setting can apply to several. */
typedef enum { ANIMA_SERVE = 1, ANIMA_SIMULATE = 2, ANIMA_CHECK = 4 } anima_program;

typedef enum { ANIMA_FORMAT_CSV, ANIMA_FORMAT_JSONL } anima_output_format;

typedef struct {
    const char *name;
    size_t line; /* of the section's heading */
    const char *model;
    int64_t seed; /* negative if none is given */
    bool idle, blink, breath, physics, pose;
} anima_declared_avatar;

typedef struct anima_device_key {
    const char *key, *value;
    struct anima_device_key *next;
} anima_device_key;

/* An [input NAME] or [output NAME]. Its keys are the fields of the method that adds one, so they
 * are kept as written, for that method's row to check. */
typedef struct anima_declared_device {
    const char *kind, *name;
    size_t line; /* of the section's heading */
    anima_device_key *keys;
    struct anima_declared_device *next;
} anima_declared_device;

/* An address or folder that is `off` is NULL. */
typedef struct {
    anima_arena arena;      /* owns the strings */
    char *const *arguments; /* borrowed */
    int argument_count;
    anima_program program;
    anima_texts operands;
    const char *file;
    bool help, version, check_config;

    anima_texts models;
    double rate, catch_up;
    int64_t threads;
    bool precise_timer;
    const char *control, *publish, *http, *state, *record;
    anima_texts publish_avatars;
    anima_texts http_hosts, http_origins;
    const char *vts, *vts_avatar, *vts_discovery;
    anima_texts vts_origins;
    int64_t http_timeout;
    const char *renderers, *live2d_core;
    bool https, require_token;
    const char *admin_token_file, *tls_certificate, *tls_key;
    const char *default_publish; /* the same pointer as `publish`, unless the user set that */
    const char *cluster, *node, *cluster_name;
    const char *cluster_user, *cluster_password_file, *cluster_token_file, *cluster_credentials;
    const char *cluster_tls_ca, *cluster_tls_certificate, *cluster_tls_key;
    bool cluster_tls, relay;
    int64_t capacity, replicas;
    double lease, join_timeout;
    int64_t connections, message_bytes, in_flight, unsent_bytes, unsent_total_bytes;
    int64_t unfinished_bytes, unfinished_anonymous_bytes;
    int64_t unfinished_seconds;
    int64_t stream_threads;
    double stream_heartbeat, stream_reset_after, stream_close_after;
#define ANIMA_LIMIT_MEMBER(key, ...) int64_t max_##key;
    ANIMA_ENGINE_LIMITS(ANIMA_LIMIT_MEMBER)
#undef ANIMA_LIMIT_MEMBER
    int log_level; /* an anima_log_level */
    ANIMA_LIST(anima_declared_avatar) avatars;
    anima_declared_device *devices;

    int64_t ticks;
    int format; /* an anima_output_format */
    bool json;
} anima_config;

/* Sets the defaults. Free the config whatever the outcome. */
anima_status anima_config_init(anima_config *config, anima_error *err);
void anima_config_free(anima_config *config);

/* Reads the command line, and the file that it names. */
anima_status anima_config_read_arguments(anima_config *config, int count, char *const *arguments,
                                         anima_error *err);

/* Reads INI text. `path` names it in errors, and relative paths start from its folder. */
anima_status anima_config_read_file(anima_config *config, FILE *file, const char *path,
                                    anima_error *err);

/* Prints the settings in force, as a config file. */
void anima_config_print(const anima_config *config, FILE *file);

void anima_config_print_help(anima_program program, FILE *file);

#endif
