#include "tests/support/decoder_promises.h"

#include "daemon/adapters/tracking/tracking_state.h"

#include <stdlib.h>

static void require(bool promise)
{
    if (!promise)
        abort();
}

static void check_frame(const anima_mocap_frame *mocap)
{
    for (int signal = 0; signal < ANIMA_SIGNAL_COUNT; signal++) {
        float value = mocap->face.values[signal];
        require(signal < ANIMA_WEIGHT_COUNT ? value >= 0 && value <= 1 : fabsf(value) <= 2000);
    }
    for (uint32_t i = 0; i < mocap->custom_count; i++)
        require(mocap->customs[i].value >= 0 && mocap->customs[i].value <= 1);
    for (int bone = 0; bone < ANIMA_BONE_COUNT; bone++) {
        const float *q = mocap->body.turns[bone];
        float size = q[0] * q[0] + q[1] * q[1] + q[2] * q[2] + q[3] * q[3];
        require(!anima_body_has(&mocap->body, bone) || fabsf(size - 1) < 1e-3F);
    }
    for (int axis = 0; axis < 3; axis++)
        require(isfinite(mocap->body.hips[axis]));
}

void decoder_check(anima_packet_decoder *decode, const uint8_t *data, size_t size)
{
    static anima_sample sample;
    static anima_tracking_state state;
    anima_sample_clear(&sample);
    if (!decode(data, size, &sample))
        return;
    require(isfinite(sample.time) && isfinite(sample.stamp));
    check_frame(&sample.mocap);

    state = (anima_tracking_state){0};
    require(anima_tracking_state_update(&state, &sample, 1));
    anima_signals neutral = anima_tracking_state_neutral(&state);
    anima_tracking_state_frame(&state, &neutral, true, &sample.mocap);
    anima_mocap_frame_reverse_head(&sample.mocap, (const bool[]){true, true, true});
    check_frame(&sample.mocap);
}
