/* Live2D models in a scratch folder. The root is "models", and the model models/m/m.model3.json. */
#ifndef ANIMA_TESTS_LIVE2D_FOLDER_H
#define ANIMA_TESTS_LIVE2D_FOLDER_H

#include "core/model/model.h"
#include "tests/support/scratch_folder.h"

#define IN_MODEL(path) "models/m/" path

/* Writes a model3 with these members in its FileReferences. It declares the parameters A, B, Eye
 * and Lip, each from -10 to 10, and the parts P, Q, R and S. */
void live2d_write(const char *references);

/* The model, which lasts until the next load. Fails the test if it is refused. */
const anima_model *live2d_load(void);

/* Fails the test unless the model is refused with these words. */
void assert_refused(const char *words);

/* Fails the test unless the last model has these warnings and no others. Pass a part of each. */
#define assert_warnings(...) live2d_expect_warnings((const char *[]){__VA_ARGS__, NULL})
#define assert_no_warnings() assert_warnings(NULL)
void live2d_expect_warnings(const char *const *parts);

#endif
