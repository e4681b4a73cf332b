/* NNG reads every connection as fast as it can, and reports nothing until a message is whole. A
 * meter counts the bytes that NNG moves over one accepted TCP connection, and stops its reading at
 * a limit. It lies beneath NNG's transports, so with TLS it counts encrypted bytes.
 *
 * Meters exist only on Linux. Any thread may call these functions, and each accepts a NULL meter,
 * which counts nothing. docs/workarounds.md has the details. */
#ifndef ANIMA_DAEMON_PLATFORM_NNG_METER_H
#define ANIMA_DAEMON_PLATFORM_NNG_METER_H

#include <nng/nng.h>
#include <stdint.h>

/* The limit of a new meter, which is room for a handshake. */
enum { ANIMA_METER_FIRST_BYTES = 16 << 10 };

typedef struct anima_meter anima_meter;

typedef struct {
    uint64_t received, sent; /* bytes since the connection was accepted */
    /* What NNG asked for when the limit stopped it, else 0. Over plain TCP this is the rest of a
     * message or of its length, and with TLS it is the size of a buffer. */
    size_t wanted;
    bool socket_full; /* NNG waits for the peer to read */
    bool input_ended; /* so NNG is about to close the connection */
} anima_meter_reading;

typedef struct {
    uint64_t limit; /* NNG reads no more once `received` has reached this */
    /* Counts at which to notify once, even if they have been passed already. 0 stands for none. */
    uint64_t received_mark, sent_mark;
} anima_meter_setting;

/* Starts a listener whose connections get meters. Returns NNG's error number. */
int anima_meter_start_listener(nng_listener listener, bool tls);

/* Takes the meter of a new pipe, whose handshake is over. Returns NULL if it has none. `notify` is
 * called on any thread when the limit or a mark is reached, or the socket fills. It must not call
 * the meter, and may be NULL. */
anima_meter *anima_meter_claim(nng_pipe pipe, void (*notify)(void *context), void *context);

/* Once this returns, `notify` is not called again. The last limit stays in force. */
void anima_meter_release(anima_meter *meter);

anima_meter_reading anima_meter_read(anima_meter *meter);
void anima_meter_set(anima_meter *meter, anima_meter_setting setting);

/* For the replacement of sendmsg, in nng_workarounds.c. */
void anima_meter_count_sent(int descriptor, size_t bytes);

#endif
