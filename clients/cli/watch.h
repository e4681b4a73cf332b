/* `animactl watch`: bars for a person, or JSON lines for a program. */
#ifndef ANIMA_CLI_WATCH_H
#define ANIMA_CLI_WATCH_H

#include "clients/c/anima_client.h"

typedef struct {
    const char *avatars; /* with spaces between */
    double rate;         /* 0 for every tick */
    double count;        /* of frames to print; may be infinite */
} watch_request;

bool watch_bars(const anima_client *client, const watch_request *request, anima_client_error *err);
bool watch_lines(const anima_client *client, const watch_request *request, anima_client_error *err);

#endif
