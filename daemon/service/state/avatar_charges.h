/* An avatar counts against the share of the token that spawned it or last imported it. Its record
 * names that token's account, so the charge follows it through a restart or to another node. */
#ifndef ANIMA_DAEMON_SERVICE_STATE_AVATAR_CHARGES_H
#define ANIMA_DAEMON_SERVICE_STATE_AVATAR_CHARGES_H

#include "daemon/service/state/metadata.h"

/* Refuses a call that would take its token past its share by making an avatar of this name. */
anima_status anima_check_avatar_share(const anima_call *call, const char *avatar);

void anima_charge_avatar(anima_avatar_meta *meta, anima_account *account);

/* Charges a defined motion to an account, for as long as its clip lasts. Returns false when memory
 * runs out. */
bool anima_charge_clip(anima_given_clip *given, anima_account *account);

/* Writes the member `by`, if the avatar is charged. It must be the first member of its record. */
void anima_write_avatar_account(const anima_modules *modules, const char *avatar, anima_out *out);

/* Reads that member without parsing the record. NULL if the avatar is charged to nobody, or if its
 * token has been revoked. */
anima_account *anima_account_in_record(const anima_modules *modules, const char *record);

/* Charges an avatar and its defined motions, whatever the share. When memory runs out, the avatar
 * stays uncharged. */
void anima_charge_restored_avatar(const anima_modules *modules, const char *avatar,
                                  anima_account *account);

#endif
