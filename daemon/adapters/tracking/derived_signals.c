/* VTube Studio's inputs, from ARKit's shapes or VRM's presets. Its own formulas are unpublished, so
 * these only keep to its ranges and resting values. */
#include "daemon/adapters/tracking/signals.h"

#include "core/base/maths.h"

#include <math.h>

/* Notes whether a formula read anything that was given. */
typedef struct {
    anima_signals *signals;
    bool informed;
} formula;

static float read_signal(formula *f, anima_signal signal)
{
    f->informed |= f->signals->given[signal];
    return f->signals->values[signal];
}

static void conclude(formula *f, anima_signal signal, float value, float low, float high)
{
    if (f->informed)
        anima_signals_set(f->signals, signal, anima_clamp(value, low, high));
    f->informed = false;
}

#define IN(name) read_signal(f, ANIMA_SIGNAL_##name)
#define BOTH(name) ((IN(name##Left) + IN(name##Right)) / 2)
#define OUT(name, value, low, high) conclude(f, ANIMA_SIGNAL_##name, (value), (low), (high))

static float openness(float shut, float wide)
{
    return (1 - fminf(shut, 1)) * (0.5F + 0.25F * wide);
}

static void derive_eyes(formula *f)
{
    OUT(EyeOpenLeft, openness(fmaxf(IN(eyeBlinkLeft), IN(blink) + IN(blinkLeft)), IN(eyeWideLeft)),
        0, 1);
    OUT(EyeOpenRight,
        openness(fmaxf(IN(eyeBlinkRight), IN(blink) + IN(blinkRight)), IN(eyeWideRight)), 0, 1);
    OUT(EyeSquintL, IN(eyeSquintLeft), 0, 1);
    OUT(EyeSquintR, IN(eyeSquintRight), 0, 1);
    OUT(EyeLeftX, fmaxf(IN(eyeLookInLeft), IN(lookRight)) - fmaxf(IN(eyeLookOutLeft), IN(lookLeft)),
        -1, 1);
    OUT(EyeRightX,
        fmaxf(IN(eyeLookOutRight), IN(lookRight)) - fmaxf(IN(eyeLookInRight), IN(lookLeft)), -1, 1);
    OUT(EyeLeftY, fmaxf(IN(eyeLookUpLeft), IN(lookUp)) - fmaxf(IN(eyeLookDownLeft), IN(lookDown)),
        -1, 1);
    OUT(EyeRightY,
        fmaxf(IN(eyeLookUpRight), IN(lookUp)) - fmaxf(IN(eyeLookDownRight), IN(lookDown)), -1, 1);
    OUT(GazeX, (IN(EyeLeftX) + IN(EyeRightX)) / -2, -1, 1);
    OUT(GazeY, (IN(EyeLeftY) + IN(EyeRightY)) / 2, -1, 1);
}

static float about_rest(float up, float down)
{
    return 0.5F + (up - down) / 2;
}

/* If only one brow is sent, the other rests. */
static void derive_brows(formula *f)
{
    float left = about_rest(fmaxf(IN(browOuterUpLeft), IN(browInnerUp)) + IN(surprised),
                            IN(browDownLeft) + IN(angry));
    float right = about_rest(fmaxf(IN(browOuterUpRight), IN(browInnerUp)) + IN(surprised),
                             IN(browDownRight) + IN(angry));
    bool informed = f->informed;
    OUT(BrowLeftY, left, 0, 1);
    f->informed = informed;
    OUT(BrowRightY, right, 0, 1);
    OUT(Brows, (IN(BrowLeftY) + IN(BrowRightY)) / 2, 0, 1);
}

static void derive_mouth(formula *f)
{
    float vowels = IN(aa) + 0.3F * IN(ih) + 0.4F * IN(ou) + 0.5F * IN(ee) + 0.8F * IN(oh);
    OUT(MouthOpen, fmaxf(IN(jawOpen) - IN(mouthClose), vowels), 0, 1);
    OUT(MouthSmile,
        about_rest(fmaxf(BOTH(mouthSmile), IN(happy) + IN(relaxed) / 2),
                   fmaxf(BOTH(mouthFrown), IN(sad) + IN(angry) / 2)),
        0, 1);
    OUT(MouthX, IN(mouthLeft) - IN(mouthRight), -1, 1);
    OUT(MouthPucker, 2 * BOTH(mouthDimple) - IN(mouthPucker), -1, 1);
    OUT(MouthShrug, (IN(mouthShrugUpper) + IN(mouthShrugLower)) / 4 + BOTH(mouthPress) / 2, 0, 1);
    OUT(MouthPressLipOpen,
        BOTH(mouthUpperUp) + BOTH(mouthLowerDown) - IN(mouthRollLower) - IN(mouthRollUpper), -1, 1);
    OUT(VoiceVolumePlusMouthOpen, IN(MouthOpen), 0, 1);
    OUT(VoiceFrequencyPlusMouthSmile, IN(MouthSmile), 0, 1);
}

void anima_signals_derive(anima_signals *signals)
{
    formula *f = &(formula){signals};
    derive_eyes(f);
    derive_brows(f);
    derive_mouth(f);
    OUT(BodyAngleX, IN(FaceAngleX), -180, 180);
    OUT(BodyAngleY, IN(FaceAngleY), -180, 180);
    OUT(BodyAngleZ, IN(FaceAngleZ), -180, 180);
}
