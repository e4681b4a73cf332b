/* Drives one avatar from named values: VTube Studio's inputs (FaceAngleX, MouthOpen), ARKit's
 * shapes, VRM's presets, and custom names.
 *
 * Each parameter follows the first of these whose input has a value: the user's own mappings; the
 * model's .vtube.json; a value of the same name; the standard mapping, if the model's file has
 * none. The mapper acts only through `param.drive` and `param.release`. It holds the avatar by
 * name, so the avatar may come, go and be reloaded at any time. */
#ifndef ANIMA_DAEMON_ADAPTERS_TRACKING_MAPPER_H
#define ANIMA_DAEMON_ADAPTERS_TRACKING_MAPPER_H

#include "daemon/adapters/tracking/mapping_rules.h"
#include "daemon/adapters/tracking/mocap_frame.h"
#include "daemon/service/service.h"

enum { ANIMA_MAX_CUSTOM_SIGNALS = 512 };

typedef struct anima_mapper anima_mapper;

/* Copies both names. `source` names the mapper's drive. Returns NULL when memory runs out. */
anima_mapper *anima_mapper_new(anima_service *service, const char *avatar, const char *source);

/* Sends no command, so the service may have gone. To release the avatar first, clear the mapper and
 * step it. NULL is allowed. */
void anima_mapper_free(anima_mapper *mapper);

/* Sets a value, which must be finite and stays until it is unset. Returns false if there are too
 * many custom names, or memory runs out. */
bool anima_mapper_set(anima_mapper *mapper, const char *name, float value);
void anima_mapper_unset(anima_mapper *mapper, const char *name);
void anima_mapper_clear(anima_mapper *mapper); /* unsets everything */

/* Replaces every value. `resting_depth` is the FacePositionZ at which a model that follows the head
 * has its own size. */
void anima_mapper_set_frame(anima_mapper *mapper, const anima_mocap_frame *mocap,
                            float resting_depth);

/* The mapper borrows the settings until the next call, or until it is freed. */
void anima_mapper_configure(anima_mapper *mapper, const anima_mapping_settings *tuning);

/* Call before each tick. Moves the smoothing on by `seconds`, drives what has changed, and fades
 * out the parameters whose inputs have been unset. */
void anima_mapper_step(anima_mapper *mapper, double seconds);

#endif
