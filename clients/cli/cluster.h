/* `animactl nodes` and `drain`. */
#ifndef ANIMA_CLI_CLUSTER_H
#define ANIMA_CLI_CLUSTER_H

#include "clients/c/anima_client.h"
#include "clients/cli/parse.h"

/* Takes the result of `cluster.status`. */
void print_nodes(const cJSON *result);

/* Starts or undoes a drain, and waits until the node is empty or nothing more leaves it. Gives the
 * result of `cluster.drain`, for anima_client_free, or NULL on failure. */
char *drain(anima_client *client, const cli_line *line, const char *params,
            anima_client_error *err);

#endif
