/* What a route's handler can do with a client's connection: read the current request, respond, and
 * send WebSocket messages. A connection carries a series of HTTP requests, of which the last may
 * open a WebSocket. Call these functions only on the connection's thread. */
#ifndef ANIMA_DAEMON_TRANSPORT_HTTP_CONNECTION_H
#define ANIMA_DAEMON_TRANSPORT_HTTP_CONNECTION_H

#include "core/import/files.h"
#include "daemon/transport/io/session.h"
#include "protocol/json_out.h"

typedef struct anima_connection anima_connection;

/* What the handlers know about a connection's client. It lasts as long as the connection. */
typedef struct {
    void *context;     /* from the listener's anima_site */
    bool needs_token;  /* the listener's address or the config demands a token */
    const char *token; /* the current request's, or the one that opened the WebSocket; or NULL */

    /* These start zeroed, and are for the handlers to set. The budget charges the connection to
     * the token that the service has accepted on either session. */
    anima_session *requests, *messages; /* what comes by HTTP, and by WebSocket */
    bool is_known; /* its client was let in by other means, so it gives way to no newcomer */
    void *data;
} anima_http_session;

anima_http_session *anima_connection_session(anima_connection *connection);
anima_io_thread *anima_connection_thread(const anima_connection *connection);

/* Retain a connection to use it after the current callback returns. The client may leave
 * meanwhile, after which responding and sending do nothing. */
void anima_connection_retain(anima_connection *connection);
void anima_connection_release(anima_connection *connection);

bool anima_connection_is_open(const anima_connection *connection);

/* Ends the connection on a later turn of the loop, and sends nothing more. */
void anima_connection_drop(anima_connection *connection);

/* A handler that cannot yet take another message pauses the connection. Until it resumes, a
 * WebSocket is not read, and the last message or body still counts against the budget. */
void anima_connection_pause(anima_connection *connection);
void anima_connection_resume(anima_connection *connection);

/* The current request -------------------------------------------------------------------------- */

enum { ANIMA_MAX_HEADER_BYTES = 16384 };

/* The decoded path after the route's prefix, without the query. libwebsockets turns a bare + into
 * a space, and ends the path at a bare & or ;. */
const char *anima_request_subpath(const anima_connection *connection);

/* As anima_request_subpath, but for a GET or HEAD whose path may hold `&` or `;`. Both characters
 * come out as `&`. The result points into `buffer`, which must be zeroed and have
 * ANIMA_MAX_HEADER_BYTES. */
char *anima_request_whole_subpath(const anima_connection *connection, char *buffer);

/* The body lasts until the handler returns. The handler may take its memory, and leave it zeroed.
 */
anima_out *anima_request_body(anima_connection *connection);

/* Copies the Origin header. The text is empty if there is none, or if it does not fit. */
void anima_request_origin(const anima_connection *connection, char *buffer, size_t size);

/* Responding ----------------------------------------------------------------------------------- */

/* Supplies a long body piece by piece, as fast as the client reads. */
typedef struct {
    void (*more)(void *context); /* must lead to anima_respond_more, but not before it returns */
    void (*stop)(void *context); /* called once, when the body is sent or no longer wanted */
    void *context;
} anima_body_source;

typedef struct {
    int status;
    const char *type;         /* the media type, or NULL if there is no body */
    const char *etag;         /* with its quotes, or NULL; a client that has it cached gets 304 */
    const char *headers;      /* more header lines, each ending in CR LF, or NULL */
    uint64_t size;            /* of the body, in bytes */
    const void *bytes;        /* the body, which is copied */
    anima_out *taken;         /* if set, it is the body instead, and its memory is taken */
    anima_body_source source; /* supplies the body instead, if its `more` is set */
} anima_http_response;

void anima_respond(anima_connection *connection, const anima_http_response *response);
void anima_respond_more(anima_connection *connection, const void *bytes, size_t size);

/* Responds with a small file that is in memory. Its ETag is a hash of its content. */
void anima_respond_with_bytes(anima_connection *connection, const unsigned char *bytes, size_t size,
                              const char *type, const char *headers);

/* Prepares, on any thread, a response with a file on disk, which must lie under one of the roots of
 * `files`. `type` and `headers` are not copied, so they must be constants. */
typedef struct anima_file_response anima_file_response;
anima_file_response *anima_file_response_new(const anima_files *files, const char *path,
                                             const char *type, const char *headers);

/* Takes ownership of the response. If that is NULL, because memory ran out, it responds 500. */
void anima_respond_with_file(anima_connection *connection, anima_file_response *response);

/* Responds 200 with `json`, or 500 if memory ran out while writing that. Frees `json`. */
void anima_respond_json(anima_connection *connection, anima_out *json);

/* These respond with an error in the shape of JSON-RPC's. `headers` may be NULL. */
void anima_respond_error(anima_connection *connection, int status, const char *headers,
                         const anima_error *err);
void anima_respond_not_found(anima_connection *connection);
void anima_respond_no_memory(anima_connection *connection);

/* WebSockets ----------------------------------------------------------------------------------- */

/* Holds the message that a handler is being given, if that came in pieces, and is otherwise empty.
 * The handler may take its memory, and leave it zeroed. */
anima_out *anima_websocket_buffer(anima_connection *connection);

/* Sends one message, or queues a copy. Messages leave in order. */
void anima_websocket_send(anima_connection *connection, const void *bytes, size_t size,
                          bool binary);

/* The same, but it takes the message's memory in place of a copy, and leaves `message` empty. */
void anima_websocket_send_out(anima_connection *connection, anima_out *message, bool binary);

/* Whether earlier messages wait for a socket that does not keep up. */
bool anima_websocket_is_congested(const anima_connection *connection);

#endif
