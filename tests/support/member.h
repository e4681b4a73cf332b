/* A service that has joined a cluster, with the demo, both fixtures and a store that stays in
 * memory. */
#ifndef ANIMA_TESTS_MEMBER_H
#define ANIMA_TESTS_MEMBER_H

#include "daemon/service/migration.h"
#include "tests/support/fixtures.h"
#include "tests/support/rpc.h"

/* Each `number` gives other play ids. Close it with rpc_close. */
rpc *member_open(unsigned number);

void member_put(rpc *member, fixture_kind kind, fixture_version edition);
anima_world *member_world(const rpc *member);

/* Commits all that is staged. Unless `changes` is NULL, appends to that array an object for each,
 * with `kind`, `name`, and if it has them `avatar` and `json`. */
void member_commit(rpc *member, cJSON *changes);

/* Packs "a" and evicts it. The caller frees the parcel. */
anima_out member_send(rpc *member);

/* Unpacks it and frees it. Returns whether it came whole. */
bool member_take(rpc *member, anima_out *parcel);

/* The events so far of this kind. */
unsigned member_count(const rpc *member, const char *event);

#endif
