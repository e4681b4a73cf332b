/* Filling in an anima_client_error. Each takes NULL for `err`, and returns false. */
#ifndef ANIMA_CLIENT_FAILURE_H
#define ANIMA_CLIENT_FAILURE_H

#include "clients/c/anima_client.h"
#include "core/base/error.h"

void anima_failure_set(anima_client_error *err, const char *code, const char *format, ...)
    ANIMA_PRINTF(3);

/* Macros, so that static analysis sees what comes back. */
#define anima_failure(err, code, ...) (anima_failure_set((err), (code), __VA_ARGS__), false)
#define anima_failure_no_memory(err) anima_failure((err), "no_memory", "out of memory")

#endif
