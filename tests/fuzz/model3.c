#include "tests/support/live2d_promises.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    live2d_check_with_file("m.model3.json", data, size);
    return 0;
}
