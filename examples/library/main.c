/* Uses shop.php from C: main [ISOLATES [PORT]]. Two threads each make half of the isolates. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "shop.h"

#define CHECK(condition) ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), exit(1)))

static long isolates = 2, port = 0;

static tine_string text(const char *bytes) {
    return (tine_string){bytes, strlen(bytes)};
}

static void count_output(void *user, const char *data, size_t size) {
    (void)data;
    *(size_t *)user += size;
}

static void serve(long number, bool is_shown) {
    size_t printed = 0;
    tine_options options = {.output = count_output, .user = &printed};
    shop_isolate *shop;
    CHECK(shop_create(&options, &shop) == TINE_OK);

    int64_t total;
    CHECK(shop_add(shop, text("tea"), 2, &total) == TINE_OK && total == 700);
    CHECK(shop_add(shop, text("soup"), 1, &total) == TINE_EXCEPTION);
    const tine_error *error = shop_error(shop);
    if (is_shown) printf("%s: %s (%d)\n", error->type, error->message, (int)error->code);
    CHECK(shop_add(shop, text("cake"), 1, &total) == TINE_OK && total == 1120);

    /* The isolate owns a result, so there is nothing to free. */
    tine_string result;
    CHECK(shop_receipt(shop, &result) == TINE_OK);
    if (is_shown) printf("%s\n", result.data);
    if (port) {
        CHECK(shop_customer(shop, port, 1, &result) == TINE_OK && result.data);
        if (is_shown) printf("%s\n", result.data);
    }

    /* Neither exit() nor exhausted memory ends more than the isolate. */
    if (number % 3 == 0) {
        CHECK(shop_close(shop) == TINE_EXIT && shop_error(shop)->code == 3 && printed == strlen("Closed\n"));
        CHECK(shop_receipt(shop, &result) == TINE_ENDED);
    } else if (number % 3 == 1) {
        CHECK(shop_hoard(shop) == TINE_FATAL && strstr(shop_error(shop)->message, "Allowed memory size"));
    }
    CHECK(shop_destroy(shop) == TINE_OK);
}

static void *work(void *first) {
    for (long number = *(long *)first; number < isolates; number += 2) serve(number, number == 0);
    return NULL;
}

int main(int argc, char **argv) {
    if (argc > 1) isolates = atol(argv[1]);
    if (argc > 2) port = atol(argv[2]);
    pthread_t threads[2];
    long firsts[2] = {0, 1};
    for (int index = 0; index < 2; index++) CHECK(pthread_create(&threads[index], NULL, work, &firsts[index]) == 0);
    for (int index = 0; index < 2; index++) pthread_join(threads[index], NULL);
    printf("%ld isolates\n", isolates);
}
