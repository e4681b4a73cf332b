#include "daemon/cluster/nats/connection.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* News is read for the first; then a tick gets its turn. A backlog gets as long as the rest of the
 * loop took, up to the second, so that an overloaded node still keeps its lease. */
enum { TURN_NS = 4000000, LONGEST_TURN_NS = 100000000 };

#define ANSWERS ".answer."

struct anima_nats_request {
    uint64_t number, deadline;
    anima_nats_reply_handler *read;
    void *context;
    TAILQ_ENTRY(anima_nats_request) link;
};

const char *anima_nats_header(const anima_nats_message *mail, const char *name)
{
    const char *value;
    return natsMsgHeader_Get(mail->whole, name, &value) == NATS_OK ? value : NULL;
}

bool anima_nats_send(anima_nats_connection *link, const anima_nats_outgoing *message)
{
    natsMsg *made;
    if (!link->connected || message->size > link->largest ||
        natsMsg_Create(&made, message->subject, message->reply, message->bytes,
                       (int)message->size) != NATS_OK)
        return false;
    for (const char *const *header = message->headers; header && *header; header += 2) {
        if (header[1] && natsMsgHeader_Set(made, header[0], header[1]) != NATS_OK) {
            natsMsg_Destroy(made);
            return false;
        }
    }
    link->bytes_out += message->size;
    return anima_nats_thread_publish(link->courier, made);
}

/* Questions ----------------------------------------------------------------------------------- */

bool anima_nats_send_request(anima_nats_connection *link, anima_nats_outgoing message,
                             anima_nats_reply_handler *read, void *context)
{
    anima_nats_request *question = malloc(sizeof *question);
    if (!question)
        return false;
    *question =
        (anima_nats_request){++link->newest_number, uv_hrtime() + link->patience, read, context};
    char reply[2 * ANIMA_INBOX_BYTES];
    snprintf(reply, sizeof reply, "%s" ANSWERS "%" PRIu64, link->inbox, question->number);
    message.reply = reply;
    if (!anima_nats_send(link, &message)) {
        free(question);
        return false;
    }
    TAILQ_INSERT_TAIL(&link->questions, question, link);
    return true;
}

static void answer(anima_nats_connection *link, anima_nats_request *question,
                   const anima_nats_message *mail, const char *failure)
{
    TAILQ_REMOVE(&link->questions, question, link);
    anima_nats_request asked = *question;
    free(question);
    asked.read(asked.context, mail, failure);
}

/* Answers come nearly in order, so the search is short. */
static void on_answer(void *context, const anima_nats_message *mail)
{
    anima_nats_connection *link = context;
    uint64_t number = strtoull(strrchr(mail->subject, '.') + 1, NULL, 10);
    anima_nats_request *question = TAILQ_FIRST(&link->questions);
    while (question && question->number < number)
        question = TAILQ_NEXT(question, link);
    if (!question || question->number != number)
        return;
    if (natsMsg_IsNoResponders(mail->whole))
        answer(link, question, NULL, "JetStream is off, or not ready");
    else
        answer(link, question, mail, NULL);
}

static void fail_questions(anima_nats_connection *link, uint64_t due_by, const char *failure)
{
    anima_nats_request *oldest;
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): each is unlinked before it is freed */
    while ((oldest = TAILQ_FIRST(&link->questions)) && oldest->deadline <= due_by)
        answer(link, oldest, NULL, failure);
}

void anima_nats_expire(anima_nats_connection *link, uint64_t now)
{
    fail_questions(link, now, "NATS did not answer in time");
}

/* Subscriptions ------------------------------------------------------------------------------- */

uint64_t anima_nats_subscribe(anima_nats_connection *link, const char *subject,
                              anima_nats_message_handler *read, void *context)
{
    uint64_t number = ++link->newest_number;
    if (!link->connected || !ANIMA_RESERVE(&link->subscribers, 1) ||
        !anima_nats_thread_subscribe(link->courier, subject, number))
        return 0;
    link->subscribers.items[link->subscribers.count++] =
        (anima_nats_subscription){number, read, context};
    return number;
}

/* Its index, or the count if it is none. */
static uint32_t find_subscriber(const anima_nats_connection *link, uint64_t number)
{
    uint32_t i = 0;
    while (i < link->subscribers.count && link->subscribers.items[i].number != number)
        i++;
    return i;
}

void anima_nats_unsubscribe(anima_nats_connection *link, uint64_t number)
{
    uint32_t index = find_subscriber(link, number);
    if (index == link->subscribers.count)
        return;
    ANIMA_REMOVE(&link->subscribers, index);
    anima_nats_thread_unsubscribe(link->courier, number);
}

/* News ---------------------------------------------------------------------------------------- */

static void deliver(anima_nats_connection *link, const anima_nats_event *news)
{
    uint32_t index = find_subscriber(link, news->number);
    if (index == link->subscribers.count)
        return;
    const char *bytes = natsMsg_GetData(news->message);
    anima_nats_message mail = {.subject = natsMsg_GetSubject(news->message),
                               .reply = natsMsg_GetReply(news->message),
                               .bytes = bytes ? bytes : "",
                               .size = (size_t)natsMsg_GetDataLength(news->message),
                               .arrived = news->arrived,
                               .whole = news->message};
    link->bytes_in += mail.size;
    link->subscribers.items[index].read(link->subscribers.items[index].context, &mail);
}

static void hang_up(anima_nats_connection *link)
{
    link->connected = false;
    link->subscribers.count = 0;
    fail_questions(link, UINT64_MAX, "the connection to NATS was lost");
}

static void read_news(anima_nats_connection *link, const anima_nats_event *news)
{
    char answers[2 * ANIMA_INBOX_BYTES];
    switch (news->kind) {
    case ANIMA_NATS_MESSAGE:
        deliver(link, news);
        break;
    case ANIMA_NATS_CONNECTED:
        link->connected = true;
        link->largest = news->number;
        snprintf(answers, sizeof answers, "%s" ANSWERS "*", link->inbox);
        anima_nats_subscribe(link, answers, on_answer, link);
        link->on_change(link->context, NULL);
        break;
    case ANIMA_NATS_DISCONNECTED:
        hang_up(link);
        link->on_change(link->context, news->error);
        break;
    }
}

static void on_bell(uv_async_t *bell)
{
    anima_nats_connection *link = bell->data;
    uint64_t now = uv_hrtime(), share = link->broke_off ? now - link->broke_off : 0;
    share = share > LONGEST_TURN_NS ? LONGEST_TURN_NS : share;
    uint64_t turn_ends = now + (share > TURN_NS ? share : TURN_NS);
    link->broke_off = 0;
    for (anima_nats_event *news; (news = anima_nats_thread_next_event(link->courier));) {
        read_news(link, news);
        anima_nats_event_free(news);
        if (uv_hrtime() >= turn_ends) {
            link->broke_off = uv_hrtime();
            uv_async_send(bell);
            return;
        }
    }
}

anima_status anima_nats_open(anima_nats_connection *link, uv_loop_t *loop,
                             const anima_config *config, anima_error *err)
{
    TAILQ_INIT(&link->questions);
    int failure = uv_async_init(loop, &link->bell, on_bell);
    if (failure)
        return anima_fail(err, ANIMA_IO, "cannot wake the loop: %s", uv_strerror(failure));
    link->bell.data = link;
    link->opened = true;
    return anima_nats_thread_start(config, &link->bell, &link->courier, err);
}

void anima_nats_close(anima_nats_connection *link)
{
    if (!link->opened)
        return;
    hang_up(link);
    anima_nats_thread_stop(link->courier);
    uv_close((uv_handle_t *)&link->bell, NULL);
    free(link->subscribers.items);
    link->opened = false;
}
