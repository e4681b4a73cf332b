/* A map's listings in order of birth and of name, so that a page of them, or those that a token is
 * for, cost no more than their number. Each order is a treap whose links lie in the listings: it
 * takes no memory, and so cannot fail. */
#ifndef ANIMA_DAEMON_CLUSTER_MEMBERSHIP_MAP_ORDER_H
#define ANIMA_DAEMON_CLUSTER_MEMBERSHIP_MAP_ORDER_H

#include "daemon/cluster/membership/map.h"

/* A listing's sort key must not change between its insertion and its removal. Removing a listing
 * that was never inserted does nothing. */
void anima_map_order_insert(anima_map *map, anima_map_order order, anima_listing *listing);
void anima_map_order_remove(anima_map *map, anima_map_order order, const anima_listing *listing);

/* Returns false to end the visit, which then returns false too. Reserved names are visited too. */
typedef bool anima_listing_visitor(void *context, const anima_listing *listing);

/* Visits the listings whose `born` is greater than this one, oldest first. */
bool anima_visit_born_after(const anima_map *map, uint64_t born, anima_listing_visitor *visit,
                            void *context);

/* Visits the listings whose names start with `length` bytes of `prefix`. */
bool anima_visit_prefixed(const anima_map *map, const char *prefix, size_t length,
                          anima_listing_visitor *visit, void *context);

#endif
