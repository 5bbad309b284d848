/* Two libraries in one program, and the ugly exits from a call. */
#include <assert.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "edge.h"
#include "shop.h"

static edge_isolate *edge;
static size_t printed;

static void output(void *user, const char *data, size_t size) {
    (void)user, (void)data;
    printed += size;
    assert(edge_half(edge, 1, true, NULL) == TINE_MISUSE && edge_destroy(edge) == TINE_MISUSE);
}

static void log_line(void *user, const char *data, size_t size) {
    (void)user;
    printf("log: %.*s\n", (int)(size < 25 ? size : 25), data);
}

static void *from_another_thread(void *unused) {
    assert(edge_half(edge, 1, true, NULL) == TINE_MISUSE && !edge_error(edge));
    return unused;
}

int main(void) {
    const tine_options options = {output, log_line, NULL};
    shop_isolate *shop;
    assert(shop_create(NULL, &shop) == TINE_OK && edge_create(&options, &edge) == TINE_OK && printed == 7);

    double half;
    tine_string text = {"a\0b", 3};
    assert(edge_half(edge, 5, true, &half) == TINE_OK && half == -2.5);
    assert(edge_twice(edge, text, &text) == TINE_OK && edge_twice(edge, text, &text) == TINE_OK);
    assert(text.size == 12 && memcmp(text.data, "a\0ba\0ba\0ba\0b", 13) == 0);
    assert(edge_twice(edge, (tine_string){NULL, 0}, &text) == TINE_OK && !text.data);
    assert(edge_twice(edge, (tine_string){NULL, 1}, &text) == TINE_EXCEPTION);
    assert(edge_half(NULL, 1, true, NULL) == TINE_MISUSE);
    pthread_t thread;
    assert(pthread_create(&thread, NULL, from_another_thread, NULL) == 0 && pthread_join(thread, NULL) == 0);

    for (int64_t way = 0; way < 8; way++) {
        printed = 0;
        tine_status status = edge_leave(edge, way);
        printf("%d: status %d, %zu printed, %.24s\n", (int)way, status, printed, status ? edge_error(edge)->message : "");
        printf("destroyed with %d\n", edge_destroy(edge));
        assert(edge_create(&options, &edge) == TINE_OK);
    }
    struct sigaction action;
    assert(sigaction(SIGSEGV, NULL, &action) == 0 && action.sa_handler == SIG_DFL);
    assert(edge_destroy(edge) == TINE_OK && shop_destroy(shop) == TINE_OK);
}
