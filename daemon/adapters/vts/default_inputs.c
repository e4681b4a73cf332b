/* The inputs that VTube Studio has of itself. Those that no tracker of ours gives are there for
 * plugins to inject, and reach a model's mappings by name. */
#include "daemon/adapters/vts/parameters_internal.h"

/* clang-format off */
#define HAND(Side)                                                                                 \
    {"Hand" #Side "Found", 0, 1}, {"Hand" #Side "Open", 0, 1},                                     \
    {"Hand" #Side "PositionX", 0, 10}, {"Hand" #Side "PositionY", -10, 10},                        \
    {"Hand" #Side "PositionZ", -10, 10},                                                           \
    {"Hand" #Side "AngleX", -180, 180}, {"Hand" #Side "AngleZ", -180, 180},                        \
    {"Hand" #Side "Finger_1_Thumb", 0, 1}, {"Hand" #Side "Finger_2_Index", 0, 1},                  \
    {"Hand" #Side "Finger_3_Middle", 0, 1}, {"Hand" #Side "Finger_4_Ring", 0, 1},                  \
    {"Hand" #Side "Finger_5_Pinky", 0, 1}

#define MOCOPI_LIMBS(Side)                                                                         \
    {"MocopiUpperArm" #Side "AngleY", -90, 90}, {"MocopiUpperArm" #Side "AngleZ", -180, 180},      \
    {"MocopiLowerArm" #Side "AngleX", -180, 180}, {"MocopiLowerArm" #Side "AngleY", -90, 90},      \
    {"MocopiLowerArm" #Side "AngleZ", -180, 180},                                                  \
    {"MocopiUpperLeg" #Side "AngleY", -30, 30}, {"MocopiUpperLeg" #Side "AngleZ", -30, 30},        \
    {"MocopiLowerLeg" #Side "AngleY", -30, 30}, {"MocopiLowerLeg" #Side "AngleZ", -30, 30}

#define CONTROLLER_HALF(Side)                                                                      \
    {"ControllerStick" #Side "X", -1, 1}, {"ControllerStick" #Side "Y", -1, 1},                    \
    {"ControllerStickPress" #Side, 0, 1}, {"ControllerShoulder" #Side, 0, 1},                      \
    {"ControllerTrigger" #Side, 0, 1}, {"ControllerOption" #Side, 0, 1},                           \
    {"ControllerButtonsAny" #Side, 0, 1}, {"ControllerButtonCount" #Side, 0, 8},                   \
    {"ControllerThumbPos" #Side, 0, 3}, {"ControllerFingerPos" #Side, 0, 2},                       \
    {"ControllerTouchPadFinger" #Side "Active", 0, 1},                                             \
    {"ControllerTouchPadFinger" #Side "X", 0, 1}, {"ControllerTouchPadFinger" #Side "Y", 0, 1}

const vts_default_input anima_vts_default_inputs[] = {
    {"FaceAngleX", -30, 30}, {"FaceAngleY", -30, 30}, {"FaceAngleZ", -90, 90},
    {"FacePositionX", -15, 15}, {"FacePositionY", -15, 15}, {"FacePositionZ", -10, 10},
    {"EyeLeftX", -1, 1}, {"EyeLeftY", -1, 1}, {"EyeRightX", -1, 1}, {"EyeRightY", -1, 1},
    {"EyeOpenLeft", 0, 1, 0.5F}, {"EyeOpenRight", 0, 1, 0.5F},
    {"Brows", 0, 1, 0.5F}, {"BrowLeftY", 0, 1, 0.5F}, {"BrowRightY", 0, 1, 0.5F},
    {"MouthOpen", 0, 1}, {"MouthSmile", 0, 1, 0.5F}, {"MouthX", -1, 1},
    {"TongueOut", 0, 1}, {"CheekPuff", 0, 1}, {"FaceAngry", 0, 1},
    {"MousePositionX", -1, 1}, {"MousePositionY", -1, 1},
    {"VoiceVolume", 0, 1}, {"VoiceFrequency", 0, 1}, {"VoiceSilence", 0, 1},
    {"VoiceVolumePlusMouthOpen", 0, 1}, {"VoiceFrequencyPlusMouthSmile", 0, 1, 0.5F},
    {"VoiceA", 0, 1}, {"VoiceI", 0, 1}, {"VoiceU", 0, 1}, {"VoiceE", 0, 1}, {"VoiceO", 0, 1},

    HAND(Left), HAND(Right), {"BothHandsFound", 0, 1}, {"HandDistance", 0, 10},

    {"MocopiConnected", 0, 1}, {"MocopiHipAngleZ", -30, 30},
    {"MocopiAngleX", -30, 30}, {"MocopiAngleY", -30, 30}, {"MocopiAngleZ", -30, 30},
    {"MocopiBodyAngleX", -10, 10}, {"MocopiBodyAngleY", -10, 10}, {"MocopiBodyAngleZ", -10, 10},
    {"MocopiBodyPositionX", -1, 1}, {"MocopiBodyPositionY", -1, 1}, {"MocopiBodyPositionZ", -1, 1},
    MOCOPI_LIMBS(Left), MOCOPI_LIMBS(Right),

    CONTROLLER_HALF(Left), CONTROLLER_HALF(Right),
    {"ControllerDPadX", -1, 1}, {"ControllerDPadY", -1, 1}, {"ControllerLean", -1, 1},
    {"ControllerTriangle", 0, 1}, {"ControllerCross", 0, 1}, {"ControllerSquare", 0, 1},
    {"ControllerCircle", 0, 1}, {"ControllerHome", 0, 1},
    {"ControllerTouchPadPress", 0, 1}, {"ControllerTouchPadTouchCount", 0, 2},
    {"ControllerOrientationX", -60, 60}, {"ControllerOrientationY", -60, 60},
    {"ControllerOrientationZ", -60, 60},
};
/* clang-format on */

const size_t anima_vts_default_input_count = ANIMA_COUNT(anima_vts_default_inputs);

_Static_assert(ANIMA_COUNT(anima_vts_default_inputs) + VTS_MAX_CUSTOM <= ANIMA_MAX_CUSTOM_SIGNALS,
               "the mapper has room for every input at once");
