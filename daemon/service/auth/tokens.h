/* The tokens. One's text is "anima_<id>_<secret>", both in hex. The id is public and finds it; of
 * the text only a hash is kept. The secret is random, so a fast hash is as safe as a slow one. */
#ifndef ANIMA_DAEMON_SERVICE_AUTH_TOKENS_H
#define ANIMA_DAEMON_SERVICE_AUTH_TOKENS_H

#include "daemon/service/auth/grant.h"
#include "daemon/service/auth/rate_limiter.h"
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
    anima_rate_limiter allowance;
    bool is_first; /* the daemon made it for its own file */
} anima_token;

/* A zeroed one is empty. */
typedef struct {
    ANIMA_LIST(anima_token *) all; /* oldest first */
    anima_names by_id;
} anima_tokens;

/* Gives a token a new id and secret. This is the only time that its text is known. */
anima_status anima_token_mint(const anima_tokens *tokens, anima_token *token,
                              char text[ANIMA_TOKEN_BYTES], anima_error *err);

/* Keeps a copy of it, with its name and patterns. NULL when memory runs out. */
anima_token *anima_tokens_add(anima_tokens *tokens, const anima_token *token);
void anima_tokens_remove(anima_tokens *tokens, anima_token *token);
void anima_tokens_free(anima_tokens *tokens);

/* The token that has this text, or NULL. How long it takes says nothing of the secret. */
anima_token *anima_tokens_verify(const anima_tokens *tokens, const char *text);

/* The members that may be shown: `name`, `role`, `avatars` and `files`. */
void anima_token_write(const anima_token *token, anima_out *out);

/* The JSON of its lasting record, whose name is its id, and the way back. */
void anima_token_write_record(const anima_token *token, anima_out *out);
anima_status anima_tokens_add_record(anima_tokens *tokens, const char *id, const char *json,
                                     anima_error *err);

#endif
