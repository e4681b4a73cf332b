/* One HTTP request and its response. A route's handler responds exactly once, at once or later. */
#ifndef ANIMA_DAEMON_TRANSPORT_HTTP_REQUEST_H
#define ANIMA_DAEMON_TRANSPORT_HTTP_REQUEST_H

#include "daemon/transport/http/chunked.h"

#include <libwebsockets.h>

typedef struct anima_connection anima_connection;
typedef struct anima_http_route anima_http_route;

enum { ANIMA_MAX_HEADER_BYTES = 16384 };

/* Bits. A route that takes GET takes HEAD too. */
enum { ANIMA_HTTP_GET = 1, ANIMA_HTTP_POST = 2 };

/* Gives a long body piece by piece, as fast as the client reads. */
typedef struct {
    void (*more)(void *context); /* call anima_respond_more, but not before returning */
    void (*stop)(void *context); /* called once, when no more is wanted for whatever reason */
    void *context;
} anima_body_source;

typedef struct {
    int status;
    const char *type;    /* NULL if there is no body */
    const char *etag;    /* with its quotes, or NULL; a client that holds it gets 304 instead */
    const char *headers; /* more lines, each ending in CR LF, or NULL */
    uint64_t size;
    const void *bytes; /* copied; or else */
    anima_body_source source;
} anima_http_response;

typedef struct {
    const anima_http_route *route;
    const char *path; /* decoded, without the query; lasts until the response is sent */
    anima_out body;   /* lasts until the handler returns */

    enum {
        ANIMA_REQUEST_NONE,
        ANIMA_REQUEST_READING,
        ANIMA_REQUEST_HANDLING,
        ANIMA_REQUEST_WRITING,
        ANIMA_REQUEST_DISCARDING /* the body of one that was refused */
    } stage;
    int method; /* LWSHUMETH_GET and so on */
    bool origin_allowed, is_last, is_chunked, awaits_body, is_sized;
    anima_chunked chunks;
    uint64_t body_deadline; /* in the loop's milliseconds */

    anima_out output;
    size_t sent;
    uint64_t owed; /* by the source */
    anima_body_source source;
    bool asked_source;
} anima_http_request;

void anima_respond(anima_connection *connection, const anima_http_response *response);
void anima_respond_more(anima_connection *connection, const void *bytes, size_t size);

/* Responds with a small file that is in memory, tagged by its content. */
void anima_respond_with_bytes(anima_connection *connection, const unsigned char *bytes, size_t size,
                              const char *type, const char *headers);

/* Responds 200 with this JSON, or 500 if it could not be written. Frees it. */
void anima_respond_json(anima_connection *connection, anima_out *json);

/* Responds with an error in the shape of JSON-RPC's. `headers` may be NULL. */
void anima_respond_error(anima_connection *connection, int status, const char *headers,
                         const anima_error *err);

/* Copies a header. NULL if the request has none, and empty if it does not fit. */
const char *anima_request_header(const anima_connection *connection, enum lws_token_indexes name,
                                 char *buffer, size_t size);

/* For the connection. Those that return int give libwebsockets -1 to close it. ----------------- */

int anima_request_on_head(anima_connection *connection);
int anima_request_on_upgrade(anima_connection *connection, char *protocol);
int anima_request_on_body(anima_connection *connection, const char *bytes, size_t size);
int anima_request_on_body_end(anima_connection *connection);
int anima_request_on_writable(anima_connection *connection);

/* Sends the response if it is ready, just before the connection is closed. */
void anima_request_send_last(anima_connection *connection);

void anima_request_stop_source(anima_http_request *request);
void anima_request_free(anima_http_request *request);

#endif
