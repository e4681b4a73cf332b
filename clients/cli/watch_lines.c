/* `animactl watch` into a pipe: prints each frame and event of a JSON stream as the daemon wrote
 * it, neither rounded nor smoothed. */
#include "clients/c/client.h"
#include "clients/c/failure.h"
#include "clients/c/rpc.h"
#include "clients/c/subscription.h"
#include "clients/cli/results.h"
#include "clients/cli/text.h"
#include "clients/cli/watch.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

static const double PIPE_CHECK_SECONDS = 0.1;

typedef struct {
    anima_out line;
    double frames_left;
    double last_event; /* its number */
    double tick_rate;
    bool restarting;
} printer;

static void print_line(printer *lines)
{
    if (lines->line.failed || lines->frames_left <= 0)
        return;
    TEXT_LINE(stdout, lines->line.bytes);
    anima_out_clear(&lines->line);
}

static void print_message(printer *lines, const cJSON *message)
{
    if (lines->restarting) {
        int64_t tick = (int64_t)anima_rpc_number(message, "tick", 0);
        anima_write_reset_event(&lines->line, tick, lines->tick_rate);
        print_line(lines);
        lines->restarting = false;
    }
    for (const cJSON *item = first_of(message, "events"); item; item = item->next) {
        double number = anima_rpc_number(item, "number", 0);
        if (number <= lines->last_event)
            continue;
        lines->last_event = number;
        anima_out_value(&lines->line, NULL, item);
        print_line(lines);
    }
    for (const cJSON *item = first_of(message, "frames"); item; item = item->next) {
        anima_out_value(&lines->line, NULL, item);
        print_line(lines);
        lines->frames_left--;
    }
}

static void begin(void *context, double tick_rate, bool first)
{
    printer *lines = context;
    lines->tick_rate = tick_rate;
    lines->restarting = !first;
    lines->last_event = 0;
}

static bool is_count(double number)
{
    return number >= 0 && number <= 0x1p53;
}

static anima_apply_result read_message(void *context, const anima_rpc_response *reply,
                                       uint64_t *newest)
{
    cJSON *message = anima_rpc_read_result(reply->bytes, reply->size, NULL);
    double seq = anima_rpc_number(message, "seq", -1);
    anima_apply_result uptake = ANIMA_MESSAGE_APPLIED;
    if (!is_count(seq) || !is_count(anima_rpc_number(message, "tick", -1))) {
        uptake = ANIMA_MESSAGE_DAMAGED;
    } else if (seq <= (double)*newest) {
        uptake = ANIMA_MESSAGE_STALE;
    } else if (anima_rpc_number(message, "base", 0) > (double)*newest) {
        uptake = ANIMA_MESSAGE_EARLY;
    } else {
        *newest = (uint64_t)seq;
        print_message(context, message);
    }
    cJSON_Delete(message);
    return uptake;
}

/* Polls the pipe. A failed write would show this too, but a still avatar gives nothing to write. */
static bool reader_has_left(void)
{
    struct pollfd output = {.fd = STDOUT_FILENO};
    return poll(&output, 1, 0) > 0;
}

static bool follow(anima_subscription *sub, printer *lines, anima_client_error *err)
{
    for (anima_client_state before = sub->state; lines->frames_left > 0; before = sub->state) {
        anima_subscription_pump(sub);
        if (fflush(stdout) != 0 || ferror(stdout))
            return errno == EPIPE || anima_failure(err, "io", "%s", strerror(errno));
        if (lines->line.failed)
            return anima_failure_no_memory(err);
        if (sub->state == ANIMA_CLIENT_REFUSED) {
            *err = sub->error;
            return false;
        }
        if (before == ANIMA_CLIENT_LIVE && sub->state == ANIMA_CLIENT_CONNECTING)
            fputs("animactl: the daemon is gone; waiting for it\n", stderr);
        if (reader_has_left())
            break;
        if (lines->frames_left > 0)
            anima_subscription_wait(sub, PIPE_CHECK_SECONDS);
    }
    return true;
}

bool watch_lines(const anima_client *client, const watch_request *request, anima_client_error *err)
{
    printer lines = {.frames_left = request->count};
    anima_consumer consumer = {"json", &lines, begin, read_message};
    anima_subscription sub;
    bool worked = anima_subscription_open(&sub, &client->to, consumer, request->avatars,
                                          request->rate, err) &&
                  follow(&sub, &lines, err);
    anima_subscription_close(&sub);
    anima_out_free(&lines.line);
    return worked;
}
