/* How anything in Anima fails: a stable code, and a message that names the cause and the place. */
#ifndef ANIMA_BASE_ERROR_H
#define ANIMA_BASE_ERROR_H

#include <stddef.h>

#define ANIMA_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

/* Each status code with its word, which clients see as `error.data.code`. Words never change. */
#define ANIMA_STATUSES(X)                                                                          \
    X(ANIMA_OK, "ok")                                                                              \
    X(ANIMA_NO_MEMORY, "no_memory")                                                                \
    X(ANIMA_LIMIT, "limit")                                                                        \
    X(ANIMA_IO, "io")                                                                              \
    X(ANIMA_BAD_FILE, "bad_file")                                                                  \
    X(ANIMA_BAD_JSON, "bad_json")                                                                  \
    X(ANIMA_BAD_REQUEST, "bad_request")                                                            \
    X(ANIMA_BAD_VALUE, "bad_value")                                                                \
    X(ANIMA_EXISTS, "exists")                                                                      \
    X(ANIMA_UNAUTHORIZED, "unauthorized")                                                          \
    X(ANIMA_FORBIDDEN, "forbidden")                                                                \
    X(ANIMA_NOT_FOUND, "not_found")                                                                \
    X(ANIMA_BAD_MESSAGE, "bad_message")                                                            \
    X(ANIMA_KEY_REUSED, "key_reused")                                                              \
    X(ANIMA_OUTRANKED, "outranked")                                                                \
    X(ANIMA_UNAVAILABLE, "unavailable")                                                            \
    X(ANIMA_NOT_DURABLE, "not_durable")                                                            \
    X(ANIMA_UNKNOWN_METHOD, "unknown_method")                                                      \
    X(ANIMA_UNKNOWN_FIELD, "unknown_field")                                                        \
    X(ANIMA_UNKNOWN_MODEL, "unknown_model")                                                        \
    X(ANIMA_UNKNOWN_AVATAR, "unknown_avatar")                                                      \
    X(ANIMA_UNKNOWN_PARAM, "unknown_param")                                                        \
    X(ANIMA_UNKNOWN_PART, "unknown_part")                                                          \
    X(ANIMA_UNKNOWN_JOINT, "unknown_joint")                                                        \
    X(ANIMA_UNKNOWN_MOTION, "unknown_motion")                                                      \
    X(ANIMA_UNKNOWN_EXPRESSION, "unknown_expression")                                              \
    X(ANIMA_UNKNOWN_PLAY, "unknown_play")                                                          \
    X(ANIMA_UNKNOWN_CHANNEL, "unknown_channel")                                                    \
    X(ANIMA_UNKNOWN_STREAM, "unknown_stream")                                                      \
    X(ANIMA_UNKNOWN_NAME, "unknown_name")

#define ANIMA_STATUS_CODE(code, word) code,
typedef enum { ANIMA_STATUSES(ANIMA_STATUS_CODE) } anima_status;
#undef ANIMA_STATUS_CODE

enum { ANIMA_ERROR_BYTES = 512 };

typedef struct {
    anima_status code;
    char message[ANIMA_ERROR_BYTES]; /* cut to fit, never inside a UTF-8 character */
} anima_error;

const char *anima_status_word(anima_status status);

/* The format's arguments may point into `err` itself. */
void anima_error_set(anima_error *err, anima_status code, const char *format, ...) ANIMA_PRINTF(3);

/* Fills err and yields code. A macro, so that static analysis sees which code comes back. */
#define anima_fail(err, code, ...) (anima_error_set((err), (code), __VA_ARGS__), (code))
#define anima_no_memory(err) anima_fail((err), ANIMA_NO_MEMORY, "out of memory")

/* Puts "<place>: " before the message and returns the code that err already holds. */
anima_status anima_error_within(anima_error *err, const char *format, ...) ANIMA_PRINTF(2);

/* Returns from the calling function unless `call` gives ANIMA_OK. */
#define ANIMA_TRY(call)                                                                            \
    do {                                                                                           \
        anima_status tried = (call);                                                               \
        if (tried != ANIMA_OK)                                                                     \
            return tried;                                                                          \
    } while (0)

#endif
