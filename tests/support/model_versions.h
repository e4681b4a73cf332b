/* Three models, in versions that each lack other things. Version 0 is whole. */
#ifndef ANIMA_TESTS_SUPPORT_MODEL_VERSIONS_H
#define ANIMA_TESTS_SUPPORT_MODEL_VERSIONS_H

#include "core/anima.h"

enum { MODEL_VERSION_COUNT = 4 };

/* "flat" is Live2D's kind. It has the parameters A, B and C, which its motions write, and D, E and
 * F, which they do not; the parts P and Q; the motions One, Two and Three, and the groups Idle and
 * Any; the channel grip, in Three; the expressions glad, grim and shy, which all write E; the
 * physics groups hair and tail; and a .vtube.json with a saved state and the hotkeys hold, once,
 * idle, glad and clear. Versions lack some of C, D, Q, Two, Three, Idle, grim, shy and tail, and
 * narrow the range of F. */
anima_status model_version_load_flat(unsigned version, anima_model **model, anima_error *err);

/* "shapes" is glTF. Its joints hand, foot and tail each show the shapes D and E. D is three
 * parameters (hand/D, foot/D and tail/D), one in version 1 and two in version 2. */
anima_status model_version_load_shapes(unsigned version, anima_model **model, anima_error *err);

/* "limbs" is a humanoid with a left arm and a right leg, which end in the joints hand and foot.
 * Versions lack a bone of one or of both. */
anima_status model_version_load_limbs(unsigned version, anima_model **model, anima_error *err);

#endif
