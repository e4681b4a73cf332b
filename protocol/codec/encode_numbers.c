/* Quantises a pose, and encodes its numbers as errors from what the history predicts. */
#include "protocol/codec/encoder.h"

#include <math.h>

void anima_quantise(const float *values, const float *steps, uint32_t width, int64_t *row)
{
    const double most = (double)ANIMA_MAX_STEPS;
    for (uint32_t i = 0; i < width; i++) {
        double count = (double)values[i] / steps[i];
        count = count > -most ? count : -most;
        count = count < most ? count : most;
        row[i] = (int64_t)(count + copysign(0.5, count));
    }
}

typedef struct {
    anima_out *out;
    uint64_t waiting; /* its lowest `waiting_bits` are not yet in `bytes` */
    unsigned waiting_bits;
    size_t size;
    uint8_t bytes[256];
} bit_writer;

static void flush(bit_writer *writer)
{
    anima_out_raw(writer->out, writer->bytes, writer->size);
    writer->size = 0;
}

static void move_whole_bytes(bit_writer *writer)
{
    if (writer->size + sizeof writer->waiting > sizeof writer->bytes)
        flush(writer);
    size_t size = writer->size;
    unsigned left = writer->waiting_bits;
    for (uint64_t waiting = writer->waiting; left >= 8; left -= 8)
        writer->bytes[size++] = (uint8_t)(waiting >> (left - 8));
    writer->size = size;
    writer->waiting_bits = left;
}

/* At most 56 bits at a time. */
static inline void put_bits(bit_writer *writer, uint64_t bits, unsigned count)
{
    if (writer->waiting_bits + count > 64)
        move_whole_bytes(writer);
    writer->waiting = writer->waiting << count | bits;
    writer->waiting_bits += count;
}

static inline void put_code(bit_writer *writer, uint64_t number, unsigned order)
{
    uint64_t unit = UINT64_C(1) << order;
    if (number >> order < ANIMA_RICE_ZEROS) {
        put_bits(writer, unit | (number & (unit - 1)), (unsigned)(number >> order) + 1 + order);
        return;
    }
    uint64_t rest = number - 2 * unit; /* its top bit is the 1 that ends the zeros */
    unsigned length = anima_bit_length(rest);
    put_bits(writer, 0, length - order + 2);
    put_bits(writer, rest, length);
}

static uint64_t fold_sign(int64_t number)
{
    return number < 0 ? 2 * (uint64_t)-number - 1 : 2 * (uint64_t)number;
}

void anima_encode_numbers(anima_out *out, const anima_history *history, unsigned depth)
{
    const int64_t *row = history->rows[0];
    anima_past past = anima_history_past(history, depth);
    bit_writer writer = {.out = out};

    for (uint32_t i = 0; i < history->width; i++) {
        if (anima_is_quiet(&past, i))
            continue;
        anima_prediction prediction = anima_predict(&past, i);
        put_code(&writer, fold_sign(row[i] - prediction.value), prediction.order);
    }

    uint64_t run = 0;
    for (uint32_t i = 0; i < history->width; i++) {
        if (!anima_is_quiet(&past, i))
            continue;
        int64_t change = row[i] - anima_quiet_value(&past, i);
        if (change == 0) {
            run++;
            continue;
        }
        put_code(&writer, run, ANIMA_RUN_ORDER);
        put_code(&writer, fold_sign(change), ANIMA_QUIET_ORDER);
        run = 0;
    }
    put_code(&writer, run, ANIMA_RUN_ORDER);

    put_bits(&writer, 0, (8 - writer.waiting_bits % 8) % 8);
    move_whole_bytes(&writer);
    flush(&writer);
}
