/* The set of access tokens. A token's text is "anima_<id>_<secret>", with both parts in hex. The id
 * is public, and is used to look the token up. Only a hash of the text is kept; the secret is
 * random, so a fast hash is as safe as a slow one. */
#ifndef ANIMA_DAEMON_SERVICE_AUTH_TOKENS_H
#define ANIMA_DAEMON_SERVICE_AUTH_TOKENS_H

#include "core/base/list.h"
#include "core/base/names.h"
#include "daemon/service/auth/grant.h"
#include "daemon/service/base/rate_limiter.h"
#include "daemon/shares/account.h"
#include "daemon/streams/streams.h"
#include "protocol/json_out.h"

#define ANIMA_TOKEN_PREFIX "anima_"
#define ANIMA_TOKEN_RECORD "token"

enum {
    ANIMA_TOKEN_ID_DIGITS = 12,
    ANIMA_TOKEN_SECRET_DIGITS = 48,
    ANIMA_TOKEN_BYTES = /* with its NUL */
    sizeof ANIMA_TOKEN_PREFIX + ANIMA_TOKEN_ID_DIGITS + 1 + ANIMA_TOKEN_SECRET_DIGITS,
    ANIMA_TOKEN_HASH_BYTES = 32,
    ANIMA_MAX_TOKEN_PATTERNS = 256,
};

typedef struct {
    char id[ANIMA_TOKEN_ID_DIGITS + 1];
    unsigned char hash[ANIMA_TOKEN_HASH_BYTES];
    const char *name; /* for people; may be empty */
    anima_grant grant;
    anima_rate_limiter rate_limiter;
    bool is_first;  /* this is the admin token that the daemon wrote to its token file */
    unsigned share; /* in percent; 0 leaves it to the default */
    /* The id of its account, if that is not its own id. A token that was minted by a token with a
     * share uses the minter's account, so that minting cannot multiply a share. */
    char charged_to[ANIMA_TOKEN_ID_DIGITS + 1];

    /* These are set when it is added. */
    anima_charge charge; /* for the token itself */
    uint64_t order;      /* counts the tokens that this process has added, from 1 */
} anima_token;

/* NULL if the token is. */
static inline anima_account *anima_token_account(const anima_token *token)
{
    return token ? token->charge.account : NULL;
}

/* Start it as {streams, default_share}. The members are private. */
typedef struct anima_tokens {
    anima_streams *streams;
    unsigned default_share;
    ANIMA_LIST(anima_token *) all; /* oldest first */
    uint64_t added;
    anima_names by_id;
    anima_names accounts; /* by id; each stays while a token uses it */
} anima_tokens;

void anima_tokens_free(anima_tokens *tokens);

/* Tokens are numbered oldest first. The lookups return NULL if there is no such token. */
uint32_t anima_tokens_count(const anima_tokens *tokens);
anima_token *anima_tokens_at(const anima_tokens *tokens, uint32_t index);
anima_token *anima_tokens_find(const anima_tokens *tokens, const char *id);

/* The number of the oldest token whose `order` is past this one, or the count of tokens. */
uint32_t anima_tokens_after(const anima_tokens *tokens, uint64_t order);

/* Returns the account of the token with this id, or the account with this id, or NULL. */
anima_account *anima_tokens_account(const anima_tokens *tokens, const char *id);

/* Sets the share of the tokens that have none of their own. It does not apply to an admin token for
 * all avatars, which could mint itself more. */
void anima_tokens_set_default_share(anima_tokens *tokens, unsigned percent);

/* Gives a token a new id and secret. This is the only time that its text is known. */
anima_status anima_token_mint(const anima_tokens *tokens, anima_token *token,
                              char text[ANIMA_TOKEN_BYTES], anima_error *err);

/* Adds a deep copy of the token, and returns the copy. Returns NULL when memory runs out. */
anima_token *anima_tokens_add(anima_tokens *tokens, const anima_token *token);

/* Ends the token's streams and frees it, so that its scheduled commands will fail. The caller
 * deletes its record. */
void anima_tokens_revoke(anima_tokens *tokens, anima_token *token);

/* Returns the token that has this text, or NULL. Its timing reveals nothing of the secret. */
anima_token *anima_tokens_verify(const anima_tokens *tokens, const char *text);

/* Writes the members that clients may see: `name`, `role`, `avatars`, `files`, and perhaps
 * `charged_to`. */
void anima_token_write(const anima_token *token, anima_out *out);

/* These write and read the JSON of a token's stored record. The record's name is the token's id. */
void anima_token_write_record(const anima_token *token, anima_out *out);
anima_status anima_tokens_add_record(anima_tokens *tokens, const char *id, const char *json,
                                     anima_error *err);

#endif
