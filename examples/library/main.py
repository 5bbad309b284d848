"""Uses shop.php from Python: main.py PATH/libshop.so"""

import ctypes
import json
import sys
from ctypes import POINTER, byref, c_char_p, c_int64, c_size_t, c_void_p


class String(ctypes.Structure):
    _fields_ = [("data", c_char_p), ("size", c_size_t)]


class Error(ctypes.Structure):
    _fields_ = [("type", c_char_p), ("message", c_char_p), ("file", c_char_p), ("line", c_int64), ("code", c_int64)]


library = ctypes.CDLL(sys.argv[1])
library.shop_error.restype = POINTER(Error)


class Shop:
    """One isolate. Use it only on the thread that enters it."""

    def __enter__(self) -> "Shop":
        self.isolate = c_void_p()
        try:
            self.check(library.shop_create(None, byref(self.isolate)))
        except RuntimeError:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        library.shop_destroy(self.isolate)

    def check(self, status: int) -> None:
        if status != 0:
            error = library.shop_error(self.isolate)
            raise RuntimeError(error.contents.message.decode() if error else f"status {status}")

    def add(self, item: str, count: int) -> int:
        name, total = item.encode(), c_int64()
        self.check(library.shop_add(self.isolate, String(name, len(name)), c_int64(count), byref(total)))
        return total.value

    def receipt(self) -> list:
        result = String()
        self.check(library.shop_receipt(self.isolate, byref(result)))
        return json.loads(result.data)


with Shop() as first, Shop() as second:
    print(first.add("tea", 2), second.add("cake", 1), first.receipt())
    try:
        first.add("soup", 1)
    except RuntimeError as error:
        print(error)
