/* A service that has joined a cluster, with the demo, both fixtures and a store that stays in
 * memory. */
#ifndef ANIMA_TESTS_MEMBER_H
#define ANIMA_TESTS_MEMBER_H

#include "daemon/service/migration.h"
#include "tests/support/fixtures.h"
#include "tests/support/rpc.h"

/* Each `number` gives other play ids. Close it with rpc_close. */
rpc *member_open(unsigned number);

void member_put(rpc *member, fixture_kind kind, fixture_version version);
anima_world *member_world(const rpc *member);

/* Commits all that is queued. Unless `changes` is NULL, appends to that array an object for each,
 * with `kind`, `name`, and if it has them `avatar` and `json`. */
void member_commit(rpc *member, cJSON *changes);

/* Serializes the avatar "a" and evicts it. The caller frees the bundle. */
anima_out member_send(rpc *member);

/* Takes in a bundle and frees it. Returns whether the avatar came bit for bit. */
bool member_take(rpc *member, anima_out *bundle);

/* The events so far of this kind. */
unsigned member_count(const rpc *member, const char *event);

#endif
