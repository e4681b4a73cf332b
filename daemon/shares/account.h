/* A token may use only a share of each limit that all callers have in common. What it uses is
 * charged to its account. Whatever holds a resource embeds a charge, and releases it when the
 * resource is freed:
 *
 *     ANIMA_TRY(anima_account_check(account, ANIMA_SHARED_STREAMS, 1, limits->streams, err));
 *     anima_charge_set(&stream->charge, account, ANIMA_SHARED_STREAMS, 1);
 *     ...
 *     anima_charge_release(&stream->charge);
 *
 * A charge keeps its account alive, so it may outlive the token. Any thread may use an account that
 * it has a reference to; threads that check at the same moment may each pass the share once.
 * Everywhere, a NULL account stands for a caller with no token, who is never charged or refused. */
#ifndef ANIMA_DAEMON_SHARES_ACCOUNT_H
#define ANIMA_DAEMON_SHARES_ACCOUNT_H

#include "core/base/error.h"
#include "protocol/json_out.h"

#include <stdbool.h>
#include <stdint.h>

/* account.c has a row for each. */
typedef enum {
    ANIMA_SHARED_TOKENS,
    ANIMA_SHARED_AVATARS,
    ANIMA_SHARED_DEFINED_BYTES,
    ANIMA_SHARED_SCHEDULED,
    ANIMA_SHARED_SCHEDULED_BYTES,
    ANIMA_SHARED_WAITING,
    ANIMA_SHARED_KEYS,
    ANIMA_SHARED_KEY_BYTES,
    ANIMA_SHARED_CUE_BYTES,
    ANIMA_SHARED_AUDIO_BYTES,
    ANIMA_SHARED_STREAMS,
    ANIMA_SHARED_STREAMED_AVATARS,
    ANIMA_SHARED_CONNECTIONS,
    ANIMA_SHARED_UNFINISHED_BYTES,
    ANIMA_RESOURCE_COUNT
} anima_resource;

enum { ANIMA_ACCOUNT_ID_BYTES = 16, ANIMA_WHOLE_SHARE = 100 };

typedef struct anima_account anima_account;

/* Returns an account with one reference and the whole share, or NULL when memory runs out. */
anima_account *anima_account_new(const char *id);
anima_account *anima_account_retain(anima_account *account);
void anima_account_release(anima_account *account);

/* These four need an account. A share is in percent; lowering it takes nothing away. */
const char *anima_account_id(const anima_account *account);
unsigned anima_account_share(const anima_account *account);
void anima_account_set_share(anima_account *account, unsigned percent);
uint64_t anima_account_used(const anima_account *account, anima_resource resource);

/* The account's share of a limit, rounded up. For the whole share it is UINT64_MAX, which leaves
 * the limit itself to the caller. */
uint64_t anima_account_allowance(const anima_account *account, uint64_t limit);

/* Whether `more` fits in that allowance. */
bool anima_account_has_room(const anima_account *account, anima_resource resource, uint64_t more,
                            uint64_t limit);

/* The same, with an error that names the share. */
anima_status anima_account_check(const anima_account *account, anima_resource resource,
                                 uint64_t more, uint64_t limit, anima_error *err);

/* Writes the members `share` and `uses`, which leaves out what is not used at all. */
void anima_account_write(const anima_account *account, anima_out *out);

/* A zeroed charge is empty. Only one thread at a time may use a charge. */
typedef struct {
    anima_account *account;
    anima_resource resource;
    uint64_t amount;
} anima_charge;

/* Replaces what the charge was. It checks nothing, so it also serves for what is restored. */
void anima_charge_set(anima_charge *charge, anima_account *account, anima_resource resource,
                      uint64_t amount);
void anima_charge_release(anima_charge *charge);

#endif
