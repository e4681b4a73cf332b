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
    /* A stable word: the daemon's own, such as "unknown_avatar", or one of "bad_url",
     * "unreachable", "timeout", "bad_reply", "bad_json", "bad_value" and "no_memory". */
    char code[32];
    char message[512];
} anima_client_error;

/* Calls ---------------------------------------------------------------------------------------- */

/* A connection to a daemon, which mends itself. Use it from one thread at a time. */
typedef struct anima_client anima_client;

/* Connects in the background, so the daemon need not be running yet. With NULL for `url` it uses
 * the environment's ANIMA_URL, or else ANIMA_CLIENT_DEFAULT_URL. Returns NULL on failure. */
anima_client *anima_client_open(const char *url, anima_client_error *err);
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

#ifdef __cplusplus
}
#endif

#endif
