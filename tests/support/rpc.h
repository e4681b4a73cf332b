/* A service that holds the demo model, and a client of it. */
#ifndef ANIMA_TESTS_RPC_H
#define ANIMA_TESTS_RPC_H

#include "daemon/service/service.h"

#include <cjson/cJSON.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

typedef struct {
    anima_service *service;
    anima_caller caller; /* always answered, unless a test changes that */
    cJSON *reply;        /* the newest; NULL if it was empty or has not come */
    anima_out text;      /* the same, as it came */
    unsigned answers;
    cJSON *events;
    anima_pending *reload; /* the newest that the service asked for */
} rpc;

rpc *rpc_open(uint64_t epoch);
void rpc_close(rpc *client);

/* For cmocka: epoch 0, and an avatar "a" that only moves when told to. */
int rpc_setup(void **state);
int rpc_teardown(void **state);
#define RPC_TEST(test) cmocka_unit_test_setup_teardown(test, rpc_setup, rpc_teardown)

/* Sends JSON written with single quotes for double ones. */
void rpc_send(rpc *client, const char *format, ...) ANIMA_PRINTF(2);

/* Calls a method on avatar "a", with these further members, and fails the test if it is refused. */
void rpc_command(rpc *client, const char *method, const char *members);

void rpc_step(rpc *client, int ticks);

/* What lies at a path such as "result.layers.0.weight", or NULL. */
const cJSON *json_at(const cJSON *json, const char *path);

/* Fails the test unless that is `expected`, which is JSON with single quotes. */
void assert_json(const cJSON *json, const char *path, const char *expected);

/* Fails the test unless the newest reply is this error, with these words in its message. */
void assert_error(const rpc *client, const char *code, const char *words);

#endif
