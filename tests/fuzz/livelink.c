#include "tests/support/decoder_promises.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    decoder_check(anima_decode_livelink, data, size);
    return 0;
}
