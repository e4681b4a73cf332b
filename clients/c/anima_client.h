/* libanima-client: commands to an Anima daemon, and smooth poses from it.
 * Build with `pkg-config --cflags --libs anima-client`. Text is UTF-8, and times are seconds. */
#ifndef ANIMA_CLIENT_H
#define ANIMA_CLIENT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define ANIMA_CLIENT_DEFAULT_URL "tcp://127.0.0.1:7770"

/* Filled by a function that fails. Pass NULL if you do not want it. */
typedef struct {
    /* A stable word: the daemon's, such as "unknown_avatar", or one of "bad_url", "unreachable",
     * "untrusted", "timeout", "bad_reply", "bad_json", "bad_value" and "no_memory". */
    char code[32];
    char message[512];
} anima_client_error;

/* Calls ---------------------------------------------------------------------------------------- */

/* A connection to a daemon, which reconnects by itself. Use it from one thread at a time. */
typedef struct anima_client anima_client;

/* Connects in the background, so the daemon need not be running yet. With NULL for `url` it uses
 * the environment's ANIMA_URL, or else ANIMA_CLIENT_DEFAULT_URL. For a cluster, give up to 16
 * addresses with commas between: calls and streams then turn to the next when their node fails.
 * Returns NULL on failure. */
anima_client *anima_client_open(const char *url, anima_client_error *err);

/* The same, with a token for every call and stream, and a file of the authorities that may vouch
 * for a tls+tcp:// address. For NULL it uses ANIMA_TOKEN or no token, and ANIMA_CA or the system's
 * authorities, as anima_client_open does. A certificate that fails gives "untrusted". */
anima_client *anima_client_open_secure(const char *url, const char *token, const char *ca_file,
                                       anima_client_error *err);
void anima_client_close(anima_client *client);

/* How long a call waits for its reply: 30 s at first. It waits only 1.2 s for a connection. */
void anima_client_set_timeout(anima_client *client, double seconds);

/* Runs a method and waits. `params` is a JSON object, or NULL. Returns the result as JSON, for
 * anima_client_free, or NULL on failure. A call that a broken connection cuts off is sent again
 * under the same key, so it is applied once. */
char *anima_client_call(anima_client *client, const char *method, const char *params,
                        anima_client_error *err);

/* The same, for a command that is to apply at a future tick. */
char *anima_client_call_at(anima_client *client, int64_t tick, const char *method,
                           const char *params, anima_client_error *err);

void anima_client_free(char *result);

/* What a stream shows. The library owns all of it, and may add fields at the end of any struct that
 * it hands over by pointer. -------------------------------------------------------------------- */

typedef struct {
    const char *id;
    float value;
    float min, max; /* infinite if it has no bounds */
} anima_client_value;

typedef struct {
    const char *name;
    uint32_t width; /* how many of `value` it uses */
    float value[4];
} anima_client_channel;

/* A joint or a prop, in model space: right-handed, Y up, metres. */
typedef struct {
    const char *name;
    const char *bone; /* a joint's humanoid bone, or "" */
    int32_t parent;   /* a joint's parent, as an index, or -1 */
    float t[3];
    float r[4]; /* a unit quaternion, x y z w */
    float s[3];
} anima_client_node;

typedef struct {
    const char *avatar, *model;
    /* While this stays the same, so do the names and their order, and you may keep indices. */
    uint64_t layout;
    const anima_client_value *params, *parts;
    const anima_client_channel *channels;
    const anima_client_node *joints, *props;
    size_t param_count, part_count, channel_count, joint_count, prop_count;
    float opacity;
    bool placed; /* whether a move, a saved position or a drive has set the next four */
    float x, y, scale;
    float rotation; /* in degrees, clockwise; it does not wrap */
} anima_client_pose;

typedef struct {
    const char *name;   /* such as "motion.finished" */
    const char *avatar; /* or "" */
    int64_t tick;
    const char *json; /* the whole event */
} anima_client_event;

typedef enum {
    ANIMA_CLIENT_CONNECTING, /* no daemon answers; the last poses stay as they were */
    ANIMA_CLIENT_LIVE,
    ANIMA_CLIENT_REFUSED, /* the daemon answers, but with `error`; the stream keeps trying */
} anima_client_state;

typedef struct {
    anima_client_state state;
    const anima_client_error *error;       /* NULL unless refused */
    const anima_client_pose *const *poses; /* in the order of their arrival */
    size_t pose_count;
    const anima_client_event *const *events; /* those that came due since the last update */
    size_t event_count;
    double tick;       /* the moment shown, which usually lies between two ticks */
    double buffer;     /* how long the quickest message waits to be shown */
    double round_trip; /* to the daemon and back */
    uint64_t messages; /* applied so far */
} anima_client_scene;

/* Streams -------------------------------------------------------------------------------------- */

/* Follows avatars through lost connections and restarts of the daemon. It has a connection of its
 * own, so it may outlive its client and belong to another thread. Use it from one at a time. */
typedef struct anima_client_stream anima_client_stream;

/* Never blocks. `avatars` is names or `*` patterns with spaces between; they need not exist yet.
 * `rate` is poses a second, or 0 for every tick. Returns NULL on failure. */
anima_client_stream *anima_client_watch(const anima_client *client, const char *avatars,
                                        double rate, anima_client_error *err);
void anima_client_unwatch(anima_client_stream *stream);

/* Changes what a stream follows. Avatars that stay go on without a break. */
bool anima_client_choose(anima_client_stream *stream, const char *avatars, double rate,
                         anima_client_error *err);

/* Call this before drawing each frame. It never blocks or fails. All that the scene points to lasts
 * until the next update. */
const anima_client_scene *anima_client_update(anima_client_stream *stream);

/* Returns NULL if the scene has no such avatar. */
const anima_client_pose *anima_client_find(const anima_client_scene *scene, const char *avatar);

/* Returns the fallback if `pose` is NULL or has no such parameter. */
float anima_client_param(const anima_client_pose *pose, const char *id, float fallback);

#ifdef __cplusplus
}
#endif

#endif
