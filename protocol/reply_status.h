/* Reads the service's answer to a request that the daemon itself made. */
#ifndef ANIMA_PROTOCOL_REPLY_STATUS_H
#define ANIMA_PROTOCOL_REPLY_STATUS_H

#include "core/base/error.h"

/* Sets err->code in any case: ANIMA_OK for a result, or else ANIMA_BAD_REQUEST with the message. */
anima_status anima_reply_status(const char *reply, size_t size, anima_error *err);

#endif
