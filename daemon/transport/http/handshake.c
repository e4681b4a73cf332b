/* Checks a WebSocket handshake, since libwebsockets hangs up on a bad one with no response. */
#include "daemon/transport/http/internal.h"

#include <string.h>
#include <strings.h>

/* The room that libwebsockets has for a header, and for one name in it. */
enum { HEADER_BYTES = 127, NAME_BYTES = 63 };

typedef int comparison(const char *a, const char *b, size_t size);

/* Whether a comma-separated header has `name` in it. Like libwebsockets, this gives up at the
 * first item that is not a name. */
static bool lists(const char *header, const char *name, comparison *compare)
{
    struct lws_tokenize list;
    lws_tokenize_init(&list, header,
                      LWS_TOKENIZE_F_COMMA_SEP_LIST | LWS_TOKENIZE_F_MINUS_NONTERM |
                          LWS_TOKENIZE_F_DOT_NONTERM | LWS_TOKENIZE_F_RFC7230_DELIMS);
    list.len = strlen(header);
    for (;;) {
        lws_tokenize_elem found = lws_tokenize(&list);
        if (found == LWS_TOKZE_DELIMITER)
            continue;
        if (found != LWS_TOKZE_TOKEN || list.token_len >= NAME_BYTES)
            return false;
        if (list.token_len == strlen(name) && compare(list.token, name, list.token_len) == 0)
            return true;
    }
}

anima_status anima_handshake_check(const anima_connection *connection, anima_error *err)
{
    char value[HEADER_BYTES];
    if (!anima_request_header(connection, WSI_TOKEN_CONNECTION, value, sizeof value) ||
        !lists(value, "upgrade", strncasecmp))
        return anima_fail(err, ANIMA_BAD_REQUEST, "a WebSocket needs \"Connection: Upgrade\"");
    if (!anima_request_header(connection, WSI_TOKEN_KEY, value, sizeof value) || !*value)
        return anima_fail(err, ANIMA_BAD_REQUEST, "a WebSocket needs a valid Sec-WebSocket-Key");
    const char *ours = lws_get_protocol(connection->wsi)->name;
    if (lws_hdr_total_length(connection->wsi, WSI_TOKEN_PROTOCOL) > 0 &&
        anima_request_header(connection, WSI_TOKEN_PROTOCOL, value, sizeof value) &&
        !lists(value, ours, strncmp))
        return anima_fail(err, ANIMA_BAD_REQUEST,
                          "Sec-WebSocket-Protocol: ask for no subprotocol, or for \"%s\"", ours);
    return ANIMA_OK;
}
