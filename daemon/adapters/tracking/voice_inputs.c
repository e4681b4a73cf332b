/* Estimates the microphone inputs from the tracked mouth. */
#include "daemon/adapters/tracking/voice_inputs.h"

#include "core/base/list.h"
#include "core/base/maths.h"

#include <math.h>
#include <string.h>

#define S(name) ANIMA_SIGNAL_##name
#define VOICE_ROW(name, measure) {#name, ANIMA_VOICE_##measure},

/* A mouth that is this far open counts as wholly speaking. */
#define SPEAKING 0.25F

anima_voice_input anima_voice_find(const char *name)
{
    static const struct {
        const char *name;
        anima_voice_input input;
    } inputs[] = {ANIMA_VOICE_INPUTS(VOICE_ROW)};
    for (size_t i = 0; name && i < ANIMA_COUNT(inputs); i++)
        if (strcmp(name, inputs[i].name) == 0)
            return inputs[i].input;
    return ANIMA_NOT_VOICE;
}

/* The sender's own vowels if it is using them. Otherwise the shape of the lips divides the opening
 * among the vowels, since a rig's vowel shapes add up. */
static float vowel(anima_voice_input input, const float *values, float open)
{
    const float *sent = &values[S(aa)];
    if (sent[0] + sent[1] + sent[2] + sent[3] + sent[4] > 0)
        return sent[input - ANIMA_VOICE_A];
    float pucker = values[S(mouthPucker)], funnel = values[S(mouthFunnel)];
    float wide = (values[S(mouthStretchLeft)] + values[S(mouthStretchRight)]) / 2;
    float shaped = pucker + funnel + wide;
    const float shares[] = {fmaxf(0, 1 - shaped), wide * (1 - open), pucker, wide * open, funnel};
    return open * shares[input - ANIMA_VOICE_A] / fmaxf(shaped, 1);
}

bool anima_voice_estimate(anima_voice_input input, const anima_signals *face, float *value)
{
    anima_signal source = input == ANIMA_VOICE_FREQUENCY ? S(MouthSmile)
                          : face->given[S(MouthOpen)]    ? S(MouthOpen)
                                                         : S(jawOpen);
    if (input == ANIMA_NOT_VOICE || !face->given[source])
        return false;
    float level = anima_clamp(face->values[source], 0, 1);
    if (input == ANIMA_VOICE_SILENCE)
        level = 1 - level / SPEAKING;
    else if (input <= ANIMA_VOICE_O)
        level = vowel(input, face->values, level);
    *value = anima_clamp(level, 0, 1);
    return true;
}
