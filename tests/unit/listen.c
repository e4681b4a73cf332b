#include "daemon/nng/listen.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <nng/protocol/reqrep0/rep.h>
#include <nng/protocol/reqrep0/req.h>
#include <unistd.h>
#include <uv.h>

/* The fault needs a client to be gone before NNG greets it, as most in such a burst are. */
enum { CLIENTS = 100, PATIENCE_MS = 30000 };

static void connect_and_abort(unsigned port)
{
    struct sockaddr_in to;
    assert_int_equal(uv_ip4_addr("127.0.0.1", (int)port, &to), 0);
    int client = socket(AF_INET, SOCK_STREAM, 0);
    assert_int_equal(connect(client, (const struct sockaddr *)&to, sizeof to), 0);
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_listener_outlives_clients_that_hang_up_before_its_greeting),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
