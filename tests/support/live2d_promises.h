/* What the Live2D importer promises of any model that it returns, whatever the files held. */
#ifndef ANIMA_TESTS_LIVE2D_PROMISES_H
#define ANIMA_TESTS_LIVE2D_PROMISES_H

#include "core/model/model.h"

/* These abort, naming the promise, if one is broken. */
void live2d_check_model(const anima_model *model);
void live2d_check_clip(const anima_clip *clip);

/* Loads a small model with these bytes in place of one file: m.model3.json, m.moc3, m.cdi3.json,
 * m.physics3.json, m.pose3.json, m.vtube.json, a.motion3.json or a.exp3.json. Checks the model,
 * and that only the first two files can get it refused. */
void live2d_check_with_file(const char *path, const uint8_t *bytes, size_t size);

#endif
