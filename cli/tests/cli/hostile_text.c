#include <stdio.h>

#include "odd.h"

int main(void) {
    odd_isolate *isolate;
    tine_string text;
    if (odd_create(NULL, &isolate) != TINE_OK || odd_text(isolate, 0, &text) != TINE_OK) return 1;
    printf("<%.*s>", (int)text.size, text.data);
    return odd_destroy(isolate);
}
