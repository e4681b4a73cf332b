#include "daemon/transport/nng/listen.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <nng/protocol/pubsub0/pub.h>
#include <nng/protocol/reqrep0/rep.h>
#include <nng/protocol/reqrep0/req.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <unistd.h>
#include <uv.h>

/* The fault needs a client to be gone before NNG greets it, as most in such a burst are. */
enum { CLIENTS = 100, PATIENCE_MS = 30000 };

static int connect_to(unsigned port)
{
    struct sockaddr_in to;
    assert_int_equal(uv_ip4_addr("127.0.0.1", (int)port, &to), 0);
    int client = socket(AF_INET, SOCK_STREAM, 0);
    assert_int_equal(connect(client, (const struct sockaddr *)&to, sizeof to), 0);
    return client;
}

static void connect_and_abort(unsigned port)
{
    int client = connect_to(port);
    struct linger at_once = {.l_onoff = 1};
    assert_int_equal(setsockopt(client, SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once), 0);
    shutdown(client, SHUT_WR);
    close(client);
}

static void a_listener_outlives_clients_that_hang_up_before_its_greeting(void **state)
{
    (void)state;
    nng_socket server, client;
    char url[ANIMA_URL_BYTES];
    anima_address address;
    anima_error err;
    assert_int_equal(nng_rep0_open(&server), 0);
    assert_int_equal(anima_nng_listen(server, "tcp://127.0.0.1:0", NULL, NULL, NULL, url, &err),
                     ANIMA_OK);
    assert_int_equal(anima_address_parse_url(url, &address, &err), ANIMA_OK);
    for (int i = 0; i < CLIENTS; i++)
        connect_and_abort(address.port);

    char text[] = "hello";
    size_t size = sizeof text;
    assert_int_equal(nng_req0_open(&client), 0);
    assert_int_equal(nng_dial(client, url, NULL, 0), 0);
    assert_int_equal(nng_send(client, text, size, 0), 0);
    assert_int_equal(nng_socket_set_ms(server, NNG_OPT_RECVTIMEO, PATIENCE_MS), 0);
    assert_int_equal(nng_recv(server, text, &size, 0), 0);
    nng_close(client);
    nng_close(server);
}

static void too_many_handshakes_end_the_oldest(void **state)
{
    (void)state;
    enum { MOST = 4096 }; /* as docs/limits.md says */
    static int clients[MOST + 1];
    struct rlimit files;
    assert_int_equal(getrlimit(RLIMIT_NOFILE, &files), 0);
    files.rlim_cur = 3 * (rlim_t)MOST;
    if (setrlimit(RLIMIT_NOFILE, &files) != 0)
        skip();
    nng_socket server;
    char url[ANIMA_URL_BYTES], greeting[8];
    anima_address address;
    anima_error err;
    assert_int_equal(nng_pub0_open(&server), 0);
    assert_int_equal(anima_nng_listen(server, "tcp://127.0.0.1:0", NULL, NULL, NULL, url, &err),
                     ANIMA_OK);
    assert_int_equal(anima_address_parse_url(url, &address, &err), ANIMA_OK);
    for (int i = 0; i <= MOST; i++)
        clients[i] = connect_to(address.port);
    for (int i = 0; i <= MOST; i++)
        assert_int_equal(read(clients[i], greeting, sizeof greeting), sizeof greeting);

    assert_int_equal(recv(clients[0], greeting, 1, MSG_DONTWAIT), 0);
    assert_int_equal(recv(clients[MOST], greeting, 1, MSG_DONTWAIT), -1);
    nng_close(server);
    for (int i = 0; i <= MOST; i++)
        close(clients[i]);
}

/* Closing in the middle of a message ----------------------------------------------------------- */

/* The fault needs a close between two pieces, which takes a few rounds to hit. */
enum { ROUNDS = 60, PEERS = 16, LONG_MESSAGE_BYTES = 1 << 20, MOST_DESCRIPTORS = 256 };

typedef struct {
    nng_socket socket;
    nng_pipe pipes[PEERS];
    int clients[PEERS];
    atomic_int added, removed;
} peer_group;

static void count_pipe(nng_pipe pipe, nng_pipe_ev event, void *context)
{
    peer_group *c = context;
    if (event == NNG_PIPE_EV_ADD_POST) {
        c->pipes[c->added] = pipe; /* NNG adds a listener's pipes one at a time */
        c->added++;
    } else if (event == NNG_PIPE_EV_REM_POST) {
        c->removed++;
    }
}

static void await_all(const atomic_int *count)
{
    uint64_t deadline = uv_hrtime() + (uint64_t)PATIENCE_MS * 1000000;
    while (*count < PEERS && uv_hrtime() < deadline)
        uv_sleep(1);
    assert_int_equal(*count, PEERS);
}

static void gather(peer_group *c, int (*open_socket)(nng_socket *))
{
    char url[ANIMA_URL_BYTES];
    anima_address address;
    anima_error err;
    int protocol;
    c->added = c->removed = 0;
    assert_int_equal(open_socket(&c->socket), 0);
    assert_int_equal(nng_socket_get_int(c->socket, NNG_OPT_PEER, &protocol), 0);
    assert_int_equal(
        anima_nng_listen(c->socket, "tcp://127.0.0.1:0", NULL, count_pipe, c, url, &err), ANIMA_OK);
    assert_int_equal(nng_pipe_notify(c->socket, NNG_PIPE_EV_ADD_POST, count_pipe, c), 0);
    assert_int_equal(anima_address_parse_url(url, &address, &err), ANIMA_OK);
    const uint8_t greeting[8] = {0, 'S', 'P', 0, 0, (uint8_t)protocol};
    for (int i = 0; i < PEERS; i++) {
        c->clients[i] = connect_to(address.port);
        assert_int_equal(write(c->clients[i], greeting, sizeof greeting), sizeof greeting);
    }
    await_all(&c->added);
}

static void close_amid(int (*open_socket)(nng_socket *), void (*begin_messages)(peer_group *))
{
    static peer_group c; /* NNG's threads keep it after a failure */
    for (int round = 0; round < ROUNDS; round++) {
        gather(&c, open_socket);
        begin_messages(&c);
        for (int i = 0; i < PEERS; i++)
            nng_pipe_close(c.pipes[i]);
        await_all(&c.removed);
        nng_close(c.socket);
        for (int i = 0; i < PEERS; i++)
            close(c.clients[i]);
    }
}

static void begin_requests(peer_group *c)
{
    const uint8_t length_and_more[] = {0, 0, 0, 0, 0, 0, 1, 0, 0x80};
    for (int i = 0; i < PEERS; i++)
        assert_int_equal(write(c->clients[i], length_and_more, sizeof length_and_more),
                         sizeof length_and_more);
}

/* With little room in the system, a message leaves in pieces, and the first takes no time. */
static void shrink_send_buffers(void)
{
    const int bytes = 4096;
    for (int fd = STDERR_FILENO + 1; fd < MOST_DESCRIPTORS; fd++)
        setsockopt(fd, SOL_SOCKET, SO_SNDBUF, &bytes, sizeof bytes); /* NNG hides which are its */
}

static void begin_publishing(peer_group *c)
{
    shrink_send_buffers();
    nng_msg *message;
    assert_int_equal(nng_msg_alloc(&message, LONG_MESSAGE_BYTES), 0);
    assert_int_equal(nng_sendmsg(c->socket, message, 0), 0);
}

static void connections_closed_while_receiving_are_all_cleared_up(void **state)
{
    (void)state;
    close_amid(nng_rep0_open, begin_requests);
}

static void connections_closed_while_sending_are_all_cleared_up(void **state)
{
    (void)state;
    close_amid(nng_pub0_open, begin_publishing);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_listener_outlives_clients_that_hang_up_before_its_greeting),
        cmocka_unit_test(connections_closed_while_receiving_are_all_cleared_up),
        cmocka_unit_test(connections_closed_while_sending_are_all_cleared_up),
        cmocka_unit_test(too_many_handshakes_end_the_oldest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
