/* What the two files of the store feature share. */
#ifndef ANIMA_DAEMON_SERVICE_FEATURES_STORE_H
#define ANIMA_DAEMON_SERVICE_FEATURES_STORE_H

#include "daemon/service/document/feature.h"

extern const anima_document_section anima_store_section, anima_copies_section;
extern const anima_supersede_hook anima_store_hooks[];

#endif
