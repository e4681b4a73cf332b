/* The admin token that a daemon on this machine leaves in its state folder. */
#ifndef ANIMA_CLI_ADMIN_TOKEN_H
#define ANIMA_CLI_ADMIN_TOKEN_H

#include "clients/c/endpoint.h"

/* `folder` is the state folder, or NULL for the default. Returns false if there is no token to
 * read, or if any address is not plainly on loopback. */
bool read_admin_token(const anima_endpoint *to, const char *folder, char *token, size_t size);

#endif
