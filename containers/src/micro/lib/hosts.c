#include "hosts.h"

#include <stdio.h>
#include <stdlib.h>

node_ranks my_node(void)
{
    MPI_Comm shared;
    node_ranks node = {.first_rank = sd_rank()};
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, sd_rank(), MPI_INFO_NULL, &shared);
    MPI_Comm_size(shared, &node.ranks);
    MPI_Allreduce(MPI_IN_PLACE, &node.first_rank, 1, MPI_INT, MPI_MIN, shared);
    MPI_Comm_free(&shared);
    return node;
}

host_name *gather_hosts(void)
{
    char processor[MPI_MAX_PROCESSOR_NAME];
    int length;
    MPI_Get_processor_name(processor, &length);
    host_name mine = "", *all = SD_NEW(host_name, sd_rank() ? 0 : sd_ranks());
    if (my_node().ranks > 1)
        snprintf(mine, sizeof mine, "%.80s:%d", processor, sd_rank());
    else
        snprintf(mine, sizeof mine, "%.80s", processor);
    MPI_Gather(mine, sizeof mine, MPI_CHAR, all, sizeof mine, MPI_CHAR, 0, MPI_COMM_WORLD);
    return all;
}

void report_by_node(const char *metric, double own, const char *unit, sd_better better)
{
    if (sd_ranks() == 1)
        return;
    host_name *hosts = gather_hosts();
    double *values = SD_NEW(double, sd_rank() ? 0 : sd_ranks());
    MPI_Gather(&own, 1, MPI_DOUBLE, values, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    for (int rank = 0; sd_rank() == 0 && rank < sd_ranks(); rank++)
        REPORT_VALUE(metric, values[rank], unit, better, AT_TEXT("node", hosts[rank]));
    free(values);
    free(hosts);
}

int next_count(int count, int last)
{
    if (count == last)
        return 0;
    bool power_of_two = !(count & (count - 1));
    return SD_MIN(last, count + SD_MAX(1, count / (power_of_two ? 2 : 3)));
}

int count_steps(int last)
{
    int steps = 0;
    for (int count = 1; count; count = next_count(count, last))
        steps++;
    return steps;
}
