/* Inserts a block and reads one back.
 *
 *     cc example.c $(pkg-config --cflags --libs libstoa) && ./a.out [ADDRESS]
 */
#include <stdio.h>
#include <stoa.h>

static bool finish(StoaConnection *connection)
{
    StoaBlock block;
    StoaStep step;
    while ((step = stoa_read_block(connection, &block)) == STOA_MORE) {
        const StoaBytes *cities = block.columns[0].values;
        const double *degrees = block.columns[1].values;
        for (size_t row = 0; row < block.rows; row++)
            printf("%.*s: %.1f\n", (int)cities[row].size, cities[row].data, degrees[row]);
    }
    return step == STOA_DONE;
}

int main(int count, char **arguments)
{
    StoaError error;
    StoaConnection *connection = stoa_connect(&(StoaOptions){ .address = count > 1 ? arguments[1] : NULL }, &error);
    if (!connection) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    StoaQuery create = { .sql = "CREATE TEMPORARY TABLE weather (city String, degrees Float64)" };
    StoaQuery insert = { .sql = "INSERT INTO weather FORMAT " STOA_BLOCKS };
    StoaColumn columns[] = {
        { .name = "city", .type = "String", .values = (StoaBytes[]){ { "Oslo", 4 }, { "Lima", 4 }, { "Lima", 4 } } },
        { .name = "degrees", .type = "Float64", .values = (double[]){ 3, 19, 22 } },
    };
    StoaQuery select = {
        .sql = "SELECT city, avg(degrees) FROM weather WHERE degrees > {least:Float64} GROUP BY city",
        .format = STOA_BLOCKS,
        .parameters = &(StoaPair){ "least", "10" },
        .parameter_count = 1,
    };
    bool succeeded = stoa_start(connection, &create) && finish(connection) && stoa_start(connection, &insert) &&
                     stoa_write_block(connection, &(StoaBlock){ 3, columns, 2 }) && finish(connection) &&
                     stoa_start(connection, &select) && finish(connection);
    if (!succeeded)
        fprintf(stderr, "%s\n", stoa_status(connection)->error.message);
    stoa_close(connection);
    return !succeeded;
}
