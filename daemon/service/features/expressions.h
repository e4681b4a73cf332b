/* What hotkeys need to know of unresolved expressions. */
#ifndef ANIMA_DAEMON_SERVICE_FEATURES_EXPRESSIONS_H
#define ANIMA_DAEMON_SERVICE_FEATURES_EXPRESSIONS_H

#include "daemon/service/document/feature.h"

extern const anima_document_section anima_mood_section, anima_toggles_section;

/* Whether an unresolved item is in the same expression group as this expression of the avatar. */
bool anima_shares_group(const anima_avatar *avatar, const anima_expression *expression,
                        const anima_item *item);

#endif
