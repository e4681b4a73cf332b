/* A map's listings in order of birth, so that a page of them costs no more than its length.
 * It is a treap whose links lie in the listings: it takes no memory, and so cannot fail. */
#ifndef ANIMA_PROTOCOL_CLUSTER_AGES_H
#define ANIMA_PROTOCOL_CLUSTER_AGES_H

#include "protocol/cluster/map.h"

/* `born` must not change between these two. Removing one that is not there does nothing. */
void anima_ages_insert(anima_listing **root, anima_listing *listing);
void anima_ages_remove(anima_listing **root, const anima_listing *listing);

/* Visits those born later than `after`, oldest first, for as long as `visit` gives true.
 * Gives false if `visit` did. */
bool anima_ages_visit(const anima_listing *root, uint64_t after,
                      bool (*visit)(void *context, const anima_listing *listing), void *context);

#endif
