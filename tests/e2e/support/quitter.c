/* A client for tests that gives up on everything at once: it opens a stream, makes a call with
 * hardly any patience, and closes both, over and over until stdin ends.
 *
 *     quitter SECONDS_OF_PATIENCE
 */
#include "clients/c/anima_client.h"

#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    while (poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, 0) == 0) {
        anima_client *client = argc == 2 ? anima_client_open(NULL, NULL) : NULL;
        anima_client_stream *stream = client ? anima_client_watch(client, "demo", 20, NULL) : NULL;
        if (!stream)
            return EXIT_FAILURE;
        anima_client_set_timeout(client, strtod(argv[1], NULL));
        anima_client_free(anima_client_call(client, "server.ping", NULL, NULL));
        anima_client_unwatch(stream);
        anima_client_close(client);
    }
    return EXIT_SUCCESS;
}
