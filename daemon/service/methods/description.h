/* Describes a model, as `model.describe` does. */
#ifndef ANIMA_DAEMON_SERVICE_METHODS_DESCRIPTION_H
#define ANIMA_DAEMON_SERVICE_METHODS_DESCRIPTION_H

#include "daemon/service/document/writers.h"

/* Writes the members of a model's description. */
void anima_write_description(const anima_model *model, anima_out *out);

/* The word by which clients know a model's format. */
const char *anima_format_word(anima_format format);

#endif
