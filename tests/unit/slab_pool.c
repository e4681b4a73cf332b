/* The memory that blocks are cut from. */
#include "core/runtime/slab_pool.h"

#include "core/base/random.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <string.h>

#include <cmocka.h>

enum { PLACES = 100, ROUNDS = 12 };

typedef struct {
    unsigned char *bytes; /* filled with the number of its place; or NULL */
    anima_slab *slab;
} allocation;

static void take(anima_slab_pool *slabs, allocation *pieces, unsigned place)
{
    allocation *p = &pieces[place];
    p->bytes = anima_slab_pool_alloc(slabs, &p->slab);
    assert_non_null(p->bytes);
    assert_int_equal((uintptr_t)p->bytes % 64, 0);
    memset(p->bytes, (int)place, slabs->item_bytes);
}

static void give(anima_slab_pool *slabs, allocation *pieces, unsigned place)
{
    allocation *p = &pieces[place];
    assert_int_equal(p->bytes[0], place);
    assert_int_equal(memcmp(p->bytes, p->bytes + 1, slabs->item_bytes - 1), 0);
    anima_slab_pool_free(slabs, p->bytes, p->slab);
    p->bytes = NULL;
}

/* Grows and shrinks by turns, and ends empty. Returns how many pieces came from slabs. */
static unsigned churn(size_t item_bytes)
{
    anima_slab_pool slabs = {.item_bytes = item_bytes};
    anima_random random = {1};
    allocation pieces[PLACES] = {0};
    unsigned from_slabs = 0;
    for (unsigned round = 1; round <= ROUNDS; round++) {
        unsigned percent_held = round == ROUNDS ? 0 : (round % 2 ? 90 : 15);
        for (unsigned place = 0; place < PLACES; place++) {
            bool held = anima_random_below(&random, 100) < percent_held;
            if (held && !pieces[place].bytes) {
                take(&slabs, pieces, place);
                from_slabs += pieces[place].slab != NULL;
            } else if (!held && pieces[place].bytes) {
                give(&slabs, pieces, place);
            }
        }
    }
    assert_int_equal(slabs.taken, 0);
    assert_true(LIST_EMPTY(&slabs.open));
    assert_null(slabs.spare);
    return from_slabs;
}

static void pieces_never_overlap_and_all_memory_goes_back(void **state)
{
    (void)state;
    assert_true(churn(200 << 10) > PLACES);
}

static void a_small_crowd_takes_no_slab(void **state)
{
    (void)state;
    assert_int_equal(churn(16 << 10), 0);
}

static void pieces_that_would_waste_a_slab_come_from_the_heap(void **state)
{
    (void)state;
    assert_int_equal(churn(300 << 10), 0);
}

static void coming_and_going_at_the_brim_keeps_one_slab(void **state)
{
    (void)state;
    anima_slab_pool slabs = {.item_bytes = 200 << 10};
    allocation pieces[PLACES];
    unsigned last = 0;
    for (take(&slabs, pieces, 0); !pieces[last].slab;)
        take(&slabs, pieces, ++last);
    give(&slabs, pieces, last);
    assert_ptr_equal(slabs.spare, pieces[last].slab);
    take(&slabs, pieces, last);
    assert_null(slabs.spare);
    for (unsigned place = 0; place <= last; place++)
        give(&slabs, pieces, place);
    assert_null(slabs.spare);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pieces_never_overlap_and_all_memory_goes_back),
        cmocka_unit_test(a_small_crowd_takes_no_slab),
        cmocka_unit_test(pieces_that_would_waste_a_slab_come_from_the_heap),
        cmocka_unit_test(coming_and_going_at_the_brim_keeps_one_slab),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
