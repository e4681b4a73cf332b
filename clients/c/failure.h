/* Fills in an anima_client_error. `err` may be NULL. */
#ifndef ANIMA_CLIENT_FAILURE_H
#define ANIMA_CLIENT_FAILURE_H

#include "clients/c/anima_client.h"
#include "core/base/error.h"

void anima_failure_set(anima_client_error *err, const char *code, const char *format, ...)
    ANIMA_PRINTF(3);

/* These set the error and give false. They are macros so that static analysis sees the false. */
#define anima_failure(err, code, ...) (anima_failure_set((err), (code), __VA_ARGS__), false)
#define anima_failure_no_memory(err) anima_failure((err), "no_memory", "out of memory")

#endif
