/* libanima: load models (import/), put them in a world, give commands to avatars, and step it.
 *
 * A model is loaded once and shared by its avatars. Each number that an avatar animates has a slot,
 * which is an index into a row of floats. A tick runs the stages (motions, blinking, physics and so
 * on) over each avatar's row and joints, and the result is that avatar's frame.
 *
 * A clip is animation data as a file has it, a motion is a clip bound to one model, and a play is a
 * motion that is running on one avatar. One pass through a looping play is a lap, and the moment
 * between two laps is its seam. */
#ifndef ANIMA_H
#define ANIMA_H

#include "core/import/import.h"
#include "core/model/playlists.h"
#include "core/runtime/avatar.h"
#include "core/runtime/explain.h"
#include "core/runtime/world.h"

#ifndef ANIMA_NO_OLD_NAMES
#include "core/old_names.h"
#endif

#define ANIMA_VERSION "0.1.0"

#endif
