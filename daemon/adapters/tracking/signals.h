/* Signals: the named values that say what a tracked person is doing, whichever tracker measured
 * them.
 *
 * Left and right are the person's own, and the avatar's. Angles are degrees: X turns to the left, Y
 * up, and Z leans to the left. As in VTube Studio, each eye's X runs the other way, and a resting
 * face has its eyes, brows and smile at 0.5. */
#ifndef ANIMA_DAEMON_ADAPTERS_TRACKING_SIGNALS_H
#define ANIMA_DAEMON_ADAPTERS_TRACKING_SIGNALS_H

#include "core/model/tracked_names.h"

/* clang-format off */

#define ANIMA_SIGNAL_CODE(name) ANIMA_SIGNAL_##name,
#define ANIMA_PRESET_CODE(name, old_name) ANIMA_SIGNAL_##name,
typedef enum {
    ANIMA_NO_SIGNAL = -1,
    ANIMA_SHAPES(ANIMA_SIGNAL_CODE)
    ANIMA_PRESETS(ANIMA_PRESET_CODE)
    ANIMA_STUDIO_INPUTS(ANIMA_SIGNAL_CODE)
    ANIMA_SIGNAL_COUNT,
    ANIMA_SHAPE_COUNT = ANIMA_SIGNAL_happy,
    ANIMA_WEIGHT_COUNT = ANIMA_SIGNAL_FaceAngleX, /* the shapes and the presets */
} anima_signal;
#undef ANIMA_SIGNAL_CODE
#undef ANIMA_PRESET_CODE
/* clang-format on */

/* A zeroed set has no values. A value that is not given is 0. */
typedef struct {
    float values[ANIMA_SIGNAL_COUNT];
    bool given[ANIMA_SIGNAL_COUNT];
} anima_signals;

static inline void anima_signals_set(anima_signals *signals, anima_signal signal, float value)
{
    signals->values[signal] = value;
    signals->given[signal] = true;
}

const char *anima_signal_name(anima_signal signal);
const char *anima_signal_vrm0_name(anima_signal signal);

/* Finds a shape or a preset, in any letter case, with `_L` for `Left`, or by its name in VRM 0.
 * Returns ANIMA_NO_SIGNAL if there is none. */
anima_signal anima_weight_find(const char *name);

/* Finds one of VTube Studio's inputs, spelled exactly, or else a weight. */
anima_signal anima_signal_find(const char *name);

/* The same weight on the other side of the face; itself if it has no side. */
anima_signal anima_weight_opposite(anima_signal weight);

/* Works out VTube Studio's inputs from the weights and the head, where those are given. */
void anima_signals_derive(anima_signals *signals);

#endif
