#include "tests/support/decoder_promises.h"

#include "daemon/adapters/tracking/tracking_state.h"

#include <stdlib.h>

static void require(bool promise)
{
    if (!promise)
        abort();
}

static void check_performance(const anima_mocap_frame *performance)
{
    for (int signal = 0; signal < ANIMA_SIGNAL_COUNT; signal++) {
        float value = performance->face.values[signal];
        require(signal < ANIMA_WEIGHT_COUNT ? value >= 0 && value <= 1 : fabsf(value) <= 2000);
    }
    for (uint32_t i = 0; i < performance->custom_count; i++)
        require(performance->customs[i].value >= 0 && performance->customs[i].value <= 1);
    for (int bone = 0; bone < ANIMA_BONE_COUNT; bone++) {
        const float *q = performance->body.turns[bone];
        float size = q[0] * q[0] + q[1] * q[1] + q[2] * q[2] + q[3] * q[3];
        require(!anima_body_has(&performance->body, bone) || fabsf(size - 1) < 1e-3F);
    }
    for (int axis = 0; axis < 3; axis++)
        require(isfinite(performance->body.hips[axis]));
}

void decoder_check(anima_packet_decoder *decode, const uint8_t *data, size_t size)
{
    static anima_sample sample;
    static anima_tracking_state performer;
    anima_sample_clear(&sample);
    if (!decode(data, size, &sample))
        return;
    require(isfinite(sample.time) && isfinite(sample.stamp));
    check_performance(&sample.performance);

    performer = (anima_tracking_state){0};
    require(anima_tracking_state_update(&performer, &sample, 1));
    anima_signals neutral = anima_tracking_state_neutral(&performer);
    anima_tracking_state_frame(&performer, &neutral, true, &sample.performance);
    anima_mocap_frame_reverse_head(&sample.performance, (const bool[]){true, true, true});
    check_performance(&sample.performance);
}
