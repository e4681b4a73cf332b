/* The names of the values that face trackers give, and that a model's mappings may follow. */
#ifndef ANIMA_CORE_MODEL_TRACKED_NAMES_H
#define ANIMA_CORE_MODEL_TRACKED_NAMES_H

#include <stdbool.h>

/* clang-format off */

/* ARKit's blend shapes, in Live Link's order. Each runs from 0 to 1. */
#define ANIMA_SHAPES(X)                                                                            \
    X(eyeBlinkLeft) X(eyeLookDownLeft) X(eyeLookInLeft) X(eyeLookOutLeft) X(eyeLookUpLeft)         \
    X(eyeSquintLeft) X(eyeWideLeft)                                                                \
    X(eyeBlinkRight) X(eyeLookDownRight) X(eyeLookInRight) X(eyeLookOutRight) X(eyeLookUpRight)    \
    X(eyeSquintRight) X(eyeWideRight)                                                              \
    X(jawForward) X(jawLeft) X(jawRight) X(jawOpen) X(mouthClose) X(mouthFunnel) X(mouthPucker)    \
    X(mouthLeft) X(mouthRight) X(mouthSmileLeft) X(mouthSmileRight) X(mouthFrownLeft)              \
    X(mouthFrownRight) X(mouthDimpleLeft) X(mouthDimpleRight) X(mouthStretchLeft)                  \
    X(mouthStretchRight) X(mouthRollLower) X(mouthRollUpper) X(mouthShrugLower)                    \
    X(mouthShrugUpper) X(mouthPressLeft) X(mouthPressRight) X(mouthLowerDownLeft)                  \
    X(mouthLowerDownRight) X(mouthUpperUpLeft) X(mouthUpperUpRight)                                \
    X(browDownLeft) X(browDownRight) X(browInnerUp) X(browOuterUpLeft) X(browOuterUpRight)         \
    X(cheekPuff) X(cheekSquintLeft) X(cheekSquintRight) X(noseSneerLeft) X(noseSneerRight)         \
    X(tongueOut)

/* VRM's presets, each with its name in VRM 0. They too run from 0 to 1. */
#define ANIMA_PRESETS(X)                                                                           \
    X(happy, Joy) X(angry, Angry) X(sad, Sorrow) X(relaxed, Fun) X(surprised, Surprised)           \
    X(neutral, Neutral) X(aa, A) X(ih, I) X(ou, U) X(ee, E) X(oh, O)                               \
    X(blink, Blink) X(blinkLeft, Blink_L) X(blinkRight, Blink_R)                                   \
    X(lookLeft, LookLeft) X(lookRight, LookRight) X(lookUp, LookUp) X(lookDown, LookDown)

/* VTube Studio's own inputs, those that rigs made for VBridger expect, and both eyes' gaze. */
#define ANIMA_STUDIO_INPUTS(X)                                                                     \
    X(FaceAngleX) X(FaceAngleY) X(FaceAngleZ) X(FacePositionX) X(FacePositionY) X(FacePositionZ)   \
    X(EyeLeftX) X(EyeLeftY) X(EyeRightX) X(EyeRightY) X(EyeOpenLeft) X(EyeOpenRight)               \
    X(MouthOpen) X(MouthSmile) X(MouthX) X(Brows) X(BrowLeftY) X(BrowRightY)                       \
    X(VoiceVolumePlusMouthOpen) X(VoiceFrequencyPlusMouthSmile)                                    \
    X(MouthPucker) X(MouthShrug) X(MouthPressLipOpen) X(EyeSquintL) X(EyeSquintR)                  \
    X(BodyAngleX) X(BodyAngleY) X(BodyAngleZ) X(GazeX) X(GazeY)

/* VTube Studio's microphone inputs, each with what it measures. The tracked mouth stands in for
 * them. */
#define ANIMA_VOICE_INPUTS(X)                                                                      \
    X(VoiceA, A) X(VoiceI, I) X(VoiceU, U) X(VoiceE, E) X(VoiceO, O) X(VoiceSilence, SILENCE)      \
    X(VoiceVolume, VOLUME) X(VoiceVolumePlusMouthOpen, VOLUME)                                     \
    X(VoiceFrequency, FREQUENCY) X(VoiceFrequencyPlusMouthSmile, FREQUENCY)

/* clang-format on */

/* Whether a tracker gives this name. Shapes and presets match in any case, and inputs exactly. */
bool anima_is_tracked_name(const char *name);

#endif
