/* libanima: load models (import/), put them in a world, give commands to avatars, and step it. */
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
