/* The section that holds each layer's default state, which other features' commands supersede. */
#ifndef ANIMA_DAEMON_SERVICE_FEATURES_LAYERS_H
#define ANIMA_DAEMON_SERVICE_FEATURES_LAYERS_H

#include "daemon/service/document/feature.h"

extern const anima_document_section anima_default_states_section;

#endif
