/* MPI_Dims_create: the factors whose largest and smallest differ least, by branch and bound.
 * Of equally good ones, those with the larger small factors win. */
#include "core/base/memory.h"
#include "services/topology.h"

#include <limits.h>

enum {
    MAX_DIVISORS = 1600, /* no int has more */
    MAX_FACTORS = 32,    /* nor this many prime factors, so any further dimensions are 1 */
};

struct search {
    int divisors[MAX_DIVISORS]; /* ascending */
    int divisor_count;
    int factor_count;
    int trial[MAX_FACTORS]; /* descending */
    int best[MAX_FACTORS];
    int best_spread;
};

static void list_divisors(struct search *search, int number)
{
    int count = 0;
    for (int divisor = 1; divisor <= number / divisor; divisor++)
        if (number % divisor == 0)
            search->divisors[count++] = divisor;
    for (int i = count - 1; i >= 0; i--)
        if (number / search->divisors[i] != search->divisors[i])
            search->divisors[count++] = number / search->divisors[i];
    search->divisor_count = count;
}

/* Saturates above INT_MAX. */
static int64_t power(int64_t base, int exponent)
{
    int64_t result = 1;
    while (exponent-- > 0 && result <= INT_MAX)
        result *= base;
    return result;
}

static bool wins_tie(const struct search *search)
{
    int i = search->factor_count - 1;
    while (i > 0 && search->trial[i] == search->best[i])
        i--;
    return search->trial[i] > search->best[i];
}

static void search_from(struct search *search, int position, int rest)
{
    int remaining = search->factor_count - position;
    if (remaining == 0) {
        int spread = search->trial[0] - search->trial[position - 1];
        if (spread < search->best_spread || (spread == search->best_spread && wins_tie(search))) {
            search->best_spread = spread;
            memcpy(search->best, search->trial, sizeof search->best);
        }
        return;
    }
    int largest = position > 0 ? search->trial[position - 1] : rest;
    for (int i = 0; i < search->divisor_count && search->divisors[i] <= largest; i++) {
        int factor = search->divisors[i];
        if (rest % factor != 0 || power(factor, remaining) < rest)
            continue;
        search->trial[position] = factor;
        int64_t least_to_win = max64(1, (int64_t)search->trial[0] - search->best_spread);
        if (power(least_to_win, remaining - 1) > rest / factor)
            break;
        search_from(search, position + 1, rest / factor);
    }
}

int dims_create(int nodes, int count, int *dimensions)
{
    if (nodes < 1 || count < 0)
        return error_raise(nodes < 1 ? MPI_ERR_ARG : MPI_ERR_DIMS,
                           "%d nodes cannot be laid out in %d dimensions", nodes, count);
    int rest = nodes;
    int open = 0;
    for (int i = 0; i < count; i++) {
        if (dimensions[i] < 0 || (dimensions[i] > 0 && rest % dimensions[i] != 0))
            return error_raise(MPI_ERR_DIMS, "dims[%d] is %d, which does not divide %d nodes", i,
                               dimensions[i], rest);
        open += dimensions[i] == 0;
        rest /= dimensions[i] ? dimensions[i] : 1;
    }
    if (open == 0 && rest != 1)
        return error_raise(MPI_ERR_DIMS, "the dimensions do not multiply to %d", nodes);
    if (open == 0)
        return MPI_SUCCESS;

    struct search search = {.factor_count = (int)min64(open, MAX_FACTORS), .best_spread = INT_MAX};
    list_divisors(&search, rest);
    search_from(&search, 0, rest);
    int taken = 0;
    for (int i = 0; i < count; i++)
        if (dimensions[i] == 0)
            dimensions[i] = taken < MAX_FACTORS ? search.best[taken++] : 1;
    return MPI_SUCCESS;
}
