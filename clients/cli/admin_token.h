/* The admin token that a daemon on this machine leaves in its state folder. */
#ifndef ANIMA_CLI_ADMIN_TOKEN_H
#define ANIMA_CLI_ADMIN_TOKEN_H

#include "clients/c/endpoint.h"

/* `folder` is NULL for the default one. False if there is no token to read, and unless every
 * address is plainly on loopback. */
bool read_admin_token(const anima_endpoint *to, const char *folder, char *token, size_t size);

#endif
