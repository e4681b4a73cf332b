/* Which listeners demand a token, and where the first admin token comes from. */
#ifndef ANIMA_DAEMON_TRANSPORT_SECURITY_POLICY_H
#define ANIMA_DAEMON_TRANSPORT_SECURITY_POLICY_H

#include "daemon/config/config.h"
#include "daemon/platform/address.h"
#include "daemon/service/service.h"

bool anima_needs_token(const anima_config *config, const anima_address *listening_on);

/* Refuses settings that do not fit together, such as those that would let nobody in. */
anima_status anima_security_check(const anima_config *config, anima_error *err);

/* Makes sure that the admin token's file holds a valid token. Call it once the tokens have been
 * restored, and before any listener opens. */
anima_status anima_security_start(anima_service *service, const anima_config *config,
                                  anima_error *err);

#endif
